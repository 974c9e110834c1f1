import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILES_IN_A_FOLDER = 25;

/** Fills a folder with source files of about 1 KB, and one ignored file. */
export function fill(workspace: string, files: number): void {
  for (let file = 0; file < files; file++) {
    const index = Math.floor(file / FILES_IN_A_FOLDER);
    const folder = join(workspace, `package-${index % 40}`, `module-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${file}.ts`), `export const value = ${file};\n`.repeat(40));
  }
  writeFileSync(join(workspace, '.gitignore'), '.env\n');
  writeFileSync(join(workspace, '.env'), '');
}
