import { readFile, rename, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Arguments,
  type AuditEntry,
  DEFAULT_WAIT_MS,
  findOperation,
  listAudit,
  noneNamed,
  operations,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { LARGEST_PAGE, printList } from '../client/listing.ts';
import { NOT_ANSWERING, POLL_GAP_MS, unlessAway } from '../client/patience.ts';
import { CommandError, codeOf, messageOf } from '../command-error.ts';
import { timeColumn } from '../terminal/table.ts';
import { toned, visibleJson } from '../terminal/text.ts';

const AWAY_GAP_MS = 1000;

type Filter = Pick<Arguments<typeof listAudit>, 'from' | 'to' | 'actor' | 'action' | 'target' | 'team'>;

function filterOf({ from, to, actor, action, target, team }: Filter): Filter {
  return { from, to, actor, action, target, team };
}

/** A slip in an action would read as a clean log. It is not refused, since the server may be of another release. */
function warnOfUnknownAction(context: Context, { action }: Filter): void {
  if (action === undefined || findOperation(action)) return;
  const names = operations.map(({ name }) => name);
  context.warn(noneNamed('There is no operation', action, names));
}

export function list(context: Context, options: Filter & { limit: number }): Promise<void> {
  warnOfUnknownAction(context, options);
  return printList<'entries', AuditEntry>(context, {
    field: 'entries',
    limit: options.limit,
    page: (paging) => context.call(listAudit, { ...filterOf(options), newest_first: true, ...paging }),
    columns: [
      timeColumn('WHEN', ({ at }) => at),
      { heading: 'ACTOR', cell: ({ actor }) => actor, isProse: true },
      { heading: 'ACTION', cell: ({ action }) => action },
      { heading: 'OUTCOME', cell: ({ outcome }) => toned(outcome === 'ok' ? 'green' : 'red', outcome) },
      { heading: 'TARGET', cell: ({ target }) => target ?? '' },
      { heading: 'TEAM', cell: ({ team }) => team ?? '', isProse: true },
    ],
    whenEmpty: 'There are no such entries.',
  });
}

/** The place is saved after the entries are written, so a crash may repeat some, and never skips one. */
export async function exportEntries(
  context: Context,
  { follow, cursorFile, ...options }: Filter & { follow?: boolean; cursorFile?: string },
): Promise<void> {
  warnOfUnknownAction(context, options);
  const { stop } = context.invocation;
  const ask = { ...filterOf(options), limit: LARGEST_PAGE };
  let cursor = cursorFile && (await readPlace(cursorFile));
  // The first call does not wait, so that a server which is not there is reported.
  let page = await context.call(listAudit, { ...ask, cursor });
  for (;;) {
    await context.out.writeThrough(page.entries.map((entry) => `${visibleJson(entry)}\n`).join(''));
    stop.throwIfAborted();
    if (cursorFile && page.next_cursor && page.next_cursor !== cursor)
      await savePlace(cursorFile, page.next_cursor);
    cursor = page.next_cursor ?? cursor;
    if (page.more && !follow) page = await context.call(listAudit, { ...ask, cursor });
    else if (!follow) return;
    else {
      if (!page.more) await sleep(POLL_GAP_MS, undefined, { signal: stop });
      page = await patiently(context, () =>
        context.call(listAudit, { ...ask, cursor, wait_ms: DEFAULT_WAIT_MS }),
      );
    }
  }
}

async function patiently<Page>(context: Context, call: () => Promise<Page>): Promise<Page> {
  for (let tries = 0; ; tries++) {
    const page = await unlessAway(call());
    if (page) return page;
    if (tries === 0) context.warn(NOT_ANSWERING);
    await sleep(AWAY_GAP_MS, undefined, { signal: context.invocation.stop });
  }
}

/** Undefined for a file that is empty, or not there yet. */
async function readPlace(file: string): Promise<string | undefined> {
  try {
    return (await readFile(file, 'utf8')).trim() || undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new CommandError(`The cursor file cannot be read: ${messageOf(error)}`);
  }
}

async function savePlace(file: string, cursor: string): Promise<void> {
  try {
    await writeFile(`${file}.new`, `${cursor}\n`);
    await rename(`${file}.new`, file);
  } catch (error) {
    throw new CommandError(`The cursor file cannot be written: ${messageOf(error)}`);
  }
}
