import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listTokens, resumeTokens, suspendTokens } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError } from '../command-error.ts';
import { DataFolder } from '../local/data-folder.ts';

export async function suspend(context: Context, { org }: { org?: string }): Promise<void> {
  const answer = await context.call(suspendTokens, { org });
  context.answer(answer, () => [`Tokens suspended: ${answer.suspended}.`]);
}

export async function resume(
  context: Context,
  { org, revoke = [], from }: { org?: string; revoke?: string[]; from?: string },
): Promise<void> {
  const carried =
    from === undefined ? [] : await revokedIn(context, resolve(context.invocation.workingDir, from), org);
  const answer = await context.call(resumeTokens, { org, revoke: [...revoke, ...carried] });
  context.answer(answer, () => [`Tokens resumed: ${answer.resumed}, revoked: ${answer.revoked}.`]);
}

/** Some other folder would have no revocations to give, and every token would be resumed. */
async function revokedIn(context: Context, dir: string, org: string | undefined): Promise<string[]> {
  const tokens = existsSync(join(dir, 'synod.db')) ? await tokensIn(new DataFolder(dir)) : [];
  const ids = new Set(tokens.map(({ token_id }) => token_id));
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await context.call(listTokens, { org, cursor });
    if (page.tokens.some(({ token_id }) => ids.has(token_id)))
      return tokens.filter(({ revoked_at_ms }) => revoked_at_ms !== null).map(({ token_id }) => token_id);
    cursor = page.next_cursor;
  }
  throw new CommandError(
    `${dir} is not a data folder that this server's data came from. Nothing was resumed.`,
  );
}

async function tokensIn(folder: DataFolder) {
  const [{ storedTokens }, { createLogger }, { environmentOf }] = await Promise.all([
    import('@synod/gateway'),
    import('@synod/telemetry'),
    import('../host/host.ts'),
  ]);
  const log = createLogger('error');
  const backing = await folder.open(log);
  return storedTokens(environmentOf(backing, log)).finally(() => backing.close());
}
