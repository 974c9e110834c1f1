import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { randomHex } from '@synod/contracts';
import { StartError } from '../process/index.ts';

/** Some lie outside the scratch folder, where another run's agent may be reading them, so each appears whole. */
export async function placeFiles(files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    if ((await readFile(path, 'utf8').catch(() => undefined)) === content) continue;
    const draft = `${path}.${randomHex(8)}`;
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(draft, content);
      await rename(draft, path);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new StartError(`The agent needs the file ${path}, which the runner cannot write (${code}).`);
    }
  }
}
