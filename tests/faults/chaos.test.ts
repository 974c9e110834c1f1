import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canStartPrivateServers } from '../servers/index.ts';
import { resultOf } from '../support/cli.ts';

/** Each replica is one `synod serve all`, since most of a short trial's cost is in starting processes. */
function trial(name, ...args) {
  const main = join(import.meta.dirname, name, 'main.ts');
  return resultOf(spawn(process.execPath, ['--import', 'tsx', main, '--together', ...args]));
}

// A trial gives up by itself when nothing moves, so the time limit can leave room for a starved machine.
describe.skipIf(!(await canStartPrivateServers()))('on real servers', { timeout: 1_200_000 }, () => {
  test('nothing breaks under one fault of each kind', async () => {
    const { code, stdout, stderr } = await trial('chaos', '--short', '--seconds', '1');
    expect(stdout.match(/BROKEN .*/g) ?? []).toEqual([]);
    // Each kind of load has a first turn however slow the machine is.
    for (const what of ['runs', 'tasks', 'triggered runs', 'notifications', 'runs erased'])
      expect(stdout, stderr).toMatch(new RegExp(`^12 faults:.* [1-9]\\d* ${what},`, 'm'));
    expect(code).toBe(0);
  });

  test('a parent takes its children through agents, gates and a retry while every service is killed', async () => {
    const { code, stdout, stderr } = await trial('fleet', '--children', '24', '--at-once', '4');
    expect(stdout, stderr).toMatch(/^3 kills: 24 children started once, 4 at a time; 3 failed/m);
    expect(code).toBe(0);
  });
});
