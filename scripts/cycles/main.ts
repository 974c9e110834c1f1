import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { cyclesIn } from './cycles.ts';

const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', '*.ts', '*.tsx'];
const files = execFileSync('git', listing, { encoding: 'utf8' })
  .split('\0')
  // A test may reach for whatever it needs.
  .filter((file) => existsSync(file) && !/\.test\.ts$|\/testing\//.test(file));

for (const cycle of cyclesIn(new Map(files.map((file) => [file, readFileSync(file, 'utf8')])))) {
  console.error(`These folders import each other. Move what they share below them.\n${cycle}\n`);
  process.exitCode = 1;
}
