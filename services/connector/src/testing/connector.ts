import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Arguments, Caller, Operation, Output } from '@synod/contracts';
import { callOperation } from '@synod/eventing';
import { openTestEnvironment, type TestEnvironment } from '@synod/eventing/testing';
import { onTestFinished } from 'vitest';
import { type ConnectorOptions, startConnector } from '../index.ts';

export const admin: Caller = { org: 'acme', principal: 'ada', groups: [], roles: ['admin'] };

export interface TestConnector {
  env: TestEnvironment;
  secretsDir: string;
  call<Op extends Operation>(op: Op, args: Arguments<Op>, caller?: Caller): Promise<Output<Op>>;
  setSecret(name: string, value: string | Uint8Array, org?: string): void;
}

/** A connector for one test, which may call 127.0.0.1. */
export async function openConnector(options: ConnectorOptions = {}): Promise<TestConnector> {
  const env = await openTestEnvironment();
  const secretsDir = mkdtempSync(join(tmpdir(), 'synod-secrets-'));
  const service = await startConnector(env, { secretsDir, allow: ['127.0.0.1'], ...options });
  onTestFinished(async () => {
    await service.stop();
    rmSync(secretsDir, { recursive: true });
  });
  return {
    env,
    secretsDir,
    call: (op, args, caller = admin) =>
      callOperation(env.bus, op, op.input.parse(args) as never, { key: 'call', operation: op.name, caller }),
    setSecret(name, value, org = admin.org) {
      mkdirSync(join(secretsDir, org), { recursive: true });
      writeFileSync(join(secretsDir, org, name), value);
    },
  };
}
