import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withScratchFolder } from './scratch.ts';
import { folderWith } from './testing/folders.ts';

test('a read-only folder that an agent leaves in its scratch folder neither stays nor costs the result', async () => {
  const parent = folderWith();
  const result = await withScratchFolder(async (folder) => {
    mkdirSync(join(folder, 'cache/module'), { recursive: true });
    chmodSync(join(folder, 'cache'), 0o500);
    return 'done';
  }, parent);
  expect([result, readdirSync(parent)]).toEqual(['done', []]);
});
