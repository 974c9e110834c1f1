import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createToken } from '@synod/contracts';
import type { ServerProcess, Variables } from '../../support/cli.ts';
import { TestRunner } from '../../support/runner.ts';
import type { RealRunner } from '../load/tasks.ts';
import type { Client } from '../trial/subject.ts';

/** Reads to the prompt's last line, notes it and answers with it. The shell's own commands are all that it needs. */
const AGENT =
  'while read -r line || [ -n "$line" ]; do last=$line; done; echo "$last" >> ../starts; echo "$last"';

/** `synod runner` on NATS, with an agent that notes each of its starts beside its workspace. */
export class NotingRunner implements RealRunner {
  readonly offers = { agent: 'noter', project: 'shop' };
  readonly process: ServerProcess;
  private readonly runner: TestRunner;
  private readonly notes: string;

  constructor({ SYNOD_NATS_URL = '', SYNOD_NATS_NAMESPACE = '' }: Variables) {
    const config = { executors: { [this.offers.agent]: { command: ['sh', '-c', AGENT] } }, lease_sec: 5 };
    this.runner = new TestRunner(
      { config, flags: ['--sandbox', 'off'] },
      { SYNOD_URL: SYNOD_NATS_URL, SYNOD_NATS_NAMESPACE },
    );
    this.process = this.runner.process;
    this.notes = join(this.runner.root, 'starts');
    writeFileSync(this.notes, '');
  }

  /** Its first start, for which it gets a token. */
  async enrol(admin: Client): Promise<void> {
    const { token } = await admin.call(createToken, { name: 'runner', roles: ['runner'] });
    Object.assign(this.process.command.variables ?? {}, { SYNOD_TOKEN: token });
    await this.process.start();
  }

  starts(): string[] {
    return readFileSync(this.notes, 'utf8').split('\n');
  }

  remove(): Promise<void> {
    return this.runner.remove();
  }
}
