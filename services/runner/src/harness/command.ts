import { storeChanges, type Workplace } from './code.ts';
import type { WorkLease } from './lease.ts';
import { runProgram } from './programs.ts';

/** Runs a `command` node's program. After a failed setup it would only fail for a less telling reason. */
export async function runCommand(lease: WorkLease, command: string[], place: Workplace): Promise<void> {
  const { failedSetup } = place;
  const ran = failedSetup ?? (await runProgram(lease, command, place, { retryable: false }));
  const { changed_files, code } = await storeChanges(lease, place);
  const output = {
    ...ran,
    passed: ran.exit_code === 0,
    setup_failed: failedSetup !== undefined,
    changed_files,
    discarded_files: code.discarded_files ?? [],
  };
  await lease.complete({ output, ...code });
}
