import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SynodClient } from '@synod/client';
import { applyHarness, isRefusal } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import type { DataFolder } from '../local/data-folder.ts';

/** Once for a data folder: a later start must not undo the user's changes to an example. */
export async function publishExamplesOnce(
  folder: DataFolder,
  examplesDir: string,
  admin: SynodClient,
  log: Logger,
): Promise<void> {
  if (await folder.read('examples-published')) return;
  const names = (await readdir(examplesDir)).filter((name) => /\.(ya?ml|json)$/.test(name)).sort();
  for (const name of names) {
    try {
      await admin.call(applyHarness, { document: await readFile(join(examplesDir, name), 'utf8') });
    } catch (error) {
      if (!isRefusal(error, 'harness.invalid')) throw error;
      log.warn({ file: name, details: error.details }, 'An example is invalid and was not published');
    }
  }
  await folder.write('examples-published', new Date().toISOString());
}
