import { spawn } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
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
  const args = [join(dir, folder, 'main.mjs'), '--seed', String(seed), '--seeds', String(seeds)];
  return resultOf(spawn(process.execPath, args));
}

test('nothing breaks under simulated faults, and a seed replays exactly', async () => {
  const { code, stdout } = await simulate('whole', 1, 3);
  expect(stdout).not.toContain('BROKEN');
  expect(code).toBe(0);
  const lines = stdout.trim().split('\n');
  expect(lines).toEqual(
    lines.map(() =>
      expect.stringMatching(
        / [1-9]\d* children, .* [1-9]\d* results, .* [1-9]\d* effects, [1-9]\d* erasures, [1-9]\d* calls repeated$/,
      ),
    ),
  );
  expect((await simulate('whole', 3, 1)).stdout.trim()).toBe(lines[2]);
});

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
    'effects',
    { idempotency: /BROKEN effects .*The board has/, erasure: /BROKEN erasure/, slots: /BROKEN held slots/ },
  ],
])('the checker fails without the safeguards of %s', async (folder, complaints) => {
  cpSync(join(dir, 'whole'), join(dir, folder), { recursive: true });
  for (const safeguard of Object.keys(complaints)) takeOut(safeguard, join(dir, folder));
  const { code, stdout } = await simulate(folder, 1, 2);
  for (const complaint of Object.values(complaints)) expect(stdout).toMatch(complaint);
  expect(code).toBe(1);
});
