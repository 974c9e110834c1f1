import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../digest.ts';

/**
 * A copy cannot take along a file's inode, nor the time of its last change. The first tells of a database that was
 * replaced, and the second of a folder that was copied over, by a file that nothing else ever touches.
 */
export async function copyIdOf(dir: string, database: string): Promise<string> {
  const mark = join(dir, 'copy-mark');
  await writeFile(mark, '', { flag: 'wx', flush: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  const [{ ctimeNs }, { ino }] = await Promise.all([
    stat(mark, { bigint: true }),
    stat(database, { bigint: true }),
  ]);
  return sha256(`${ctimeNs} ${ino}`).slice(0, 32);
}
