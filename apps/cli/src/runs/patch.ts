import { execFile } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { getPatch, MOST_PATHS, type Output } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { counted } from '../terminal/format.ts';
import { diffLines } from '../terminal/value.ts';

type Patch = Output<typeof getPatch>;

export async function patch(context: Context, run_id: string): Promise<void> {
  const { out, err } = context;
  const result = await context.call(getPatch, { run_id });
  if (context.wantsJson) return out.printJson(result);
  err.print(warningsOf(result));
  if (result.artifact_id === null) return err.print([NO_CHANGES]);
  const bytes = await bytesOf(context, result.artifact_id);
  if (out.isTerminal) return out.print(diffLines(bytes.toString()));
  if (await wouldBeSkipped(context, result.changed_files)) {
    err.print([
      `Here, git apply would skip the changes outside this folder without a word. Run it at the top of the repository, or use synod runs apply ${run_id}.`,
    ]);
  }
  out.write(bytes);
}

export const NO_CHANGES = 'The run has changed nothing.';

export function warningsOf({ warning, unmerged }: Patch): string[] {
  const apart = `This leaves out ${counted(unmerged.length, 'change set')} of branches that have not joined yet.`;
  return [...(warning ? [warning] : []), ...(unmerged.length > 0 ? [apart] : [])];
}

/** The answer's text may be cut, or have lost bytes that are not UTF-8. Half a patch must never reach git. */
export async function bytesOf(context: Context, artifactId: string): Promise<Buffer> {
  const client = await context.client();
  return buffer(await client.download(artifactId, { signal: context.invocation.stop }));
}

/** In a subfolder, `git apply` takes only the paths below it. */
async function wouldBeSkipped({ invocation }: Context, paths: string[]): Promise<boolean> {
  const options = { cwd: invocation.workingDir, env: invocation.variables };
  const asked = promisify(execFile)('git', ['rev-parse', '--show-prefix'], options);
  const prefix = await asked.then(
    ({ stdout }) => stdout.replace(/\n$/, ''),
    () => '',
  );
  return prefix !== '' && (paths.length === MOST_PATHS || paths.some((path) => !path.startsWith(prefix)));
}
