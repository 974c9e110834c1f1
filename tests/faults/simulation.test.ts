import { spawn } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { resultOf } from '../support/cli.ts';
import { takeOut } from './mutants.ts';

const dir = mkdtempSync(join(tmpdir(), 'synod-simulation-'));
afterAll(() => rmSync(dir, { recursive: true }));

// The simulation replaces its process's sources of chance, so it gets a process of its own.
beforeAll(async () => {
  await build({
    entryPoints: [join(import.meta.dirname, 'simulation/main.ts')],
    outfile: join(dir, 'whole/main.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  });
});

function simulate(folder, seed, seeds) {
  const args = ['--seed', seed, '--seeds', seeds, '--seconds', 15].map(String);
  return spawn(process.execPath, [join(dir, folder, 'main.mjs'), ...args]);
}

test('nothing breaks under simulated faults, and a seed replays exactly', async () => {
  const { code, stdout } = await resultOf(simulate('whole', 1, 2));
  expect(stdout).not.toContain('BROKEN');
  expect(code).toBe(0);
  const done = [
    'children',
    'results',
    'effects',
    'tasks erased',
    'sessions deleted',
    'triggered runs',
    'runs erased',
  ];
  for (const what of [...done, 'calls repeated']) expect(stdout).toMatch(new RegExp(` [1-9]\\d* ${what}`));
  expect((await resultOf(simulate('whole', 2, 1))).stdout.trim()).toBe(stdout.trim().split('\n')[1]);
});

// Any change to the services changes what a seed does, so it takes seeds until each safeguard has been missed.
test.each([
  [
    'fencing, trees and the ledger',
    {
      fencing: /BROKEN one (lease|result)/,
      cascade: /BROKEN live descendants/,
      marks: /BROKEN audit.*BROKEN spend/s,
    },
  ],
  ['sweeps', { sweep: /BROKEN every run ends/ }],
  [
    'effects and triggers',
    {
      slots: /BROKEN held slots/,
      idempotency: /BROKEN effects .*The board has/,
      erasure: /BROKEN erasure .*session/,
      once: /BROKEN triggers/,
    },
  ],
])('the checker fails without the safeguards of %s', async (folder, complaints) => {
  cpSync(join(dir, 'whole'), join(dir, folder), { recursive: true });
  for (const safeguard of Object.keys(complaints)) takeOut(safeguard, join(dir, folder));
  const child = simulate(folder, 1, 20);
  onTestFinished(() => child.kill());
  let said = '';
  const unnoticed = () => Object.keys(complaints).filter((safeguard) => !complaints[safeguard].test(said));
  for await (const text of child.stdout) {
    said += text;
    if (unnoticed().length === 0) break;
  }
  expect(unnoticed(), said).toEqual([]);
});
