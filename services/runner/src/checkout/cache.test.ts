import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, write } from '../workspace/testing/folders.ts';
import { MirrorCache } from './cache.ts';

test('the entries that were used longest ago go first, also those of an earlier life that was killed', async () => {
  const content = 'x'.repeat(100_000);
  const killed = `scratch.${process.pid}.earlier.1`;
  const folder = folderWith({ 'a/pack': content, 'b/pack': content, [`b/${killed}`]: '', 'c/pack': content });
  for (const [at, key] of ['a', 'b', 'c'].entries()) utimesSync(join(folder, key), at, at);
  const cache = new MirrorCache(folder, 350_000);
  await cache.holding('a', async () => {});
  expect(readdirSync(folder)).toEqual(['a', 'b', 'c']);
  await cache.holding('d', async () => write(folder, { 'd/pack': content }));
  expect(readdirSync(folder)).toEqual(['a', 'c', 'd']);
});
