import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canStartPrivateServers } from '../servers/index.ts';
import { resultOf } from '../support/cli.ts';

test.skipIf(!(await canStartPrivateServers()))(
  'nothing breaks under one real fault of each kind',
  async () => {
    const args = ['--import', 'tsx', join(import.meta.dirname, 'chaos/main.ts'), '--short', '--seconds', '1'];
    const { code, stdout, stderr } = await resultOf(spawn(process.execPath, args));
    expect(stdout.match(/BROKEN .*/g) ?? []).toEqual([]);
    expect(stdout, stderr).toMatch(/^10 faults: [1-9]\d* runs, .* [1-9]\d* calls repeated$/m);
    expect(code).toBe(0);
  },
);

test.skipIf(!(await canStartPrivateServers()))(
  'a parent takes its children through agents, gates and a retry while every service is killed',
  async () => {
    const args = [
      '--import',
      'tsx',
      join(import.meta.dirname, 'fleet/main.ts'),
      '--short',
      '--children',
      '32',
      '--at-once',
      '4',
    ];
    const { code, stdout, stderr } = await resultOf(spawn(process.execPath, args));
    expect(stdout, stderr).toMatch(/^6 kills: 32 children started once, 4 at a time; 4 failed/m);
    expect(code).toBe(0);
  },
);
