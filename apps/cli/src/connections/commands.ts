import {
  type ConnectionType,
  type ConnectionView,
  deleteConnection,
  listConnections,
  putConnection,
  testConnection,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { CommandError, exitCodes, QuietExit } from '../command-error.ts';
import { timeColumn } from '../terminal/table.ts';

interface PutOptions {
  type: ConnectionType;
  url?: string;
  secret?: string;
  authHeader?: string;
  team?: string;
  harness?: string[];
  maxCallsPerMin?: number;
  appId?: string;
  pollSec?: number;
}

export async function put(
  context: Context,
  key: string,
  { type, url, secret, authHeader, team, harness, maxCallsPerMin, appId, pollSec }: PutOptions,
): Promise<void> {
  const saved = await context.call(putConnection, {
    key,
    type,
    url,
    secret,
    auth_header: authHeader,
    team,
    harnesses: harness,
    max_calls_per_min: maxCallsPerMin,
    app_id: appId,
    poll_sec: pollSec,
  });
  context.answer(saved, () => [`Saved the connection ${key}.`]);
  context.warn(saved.warning);
}

export function list(context: Context, { limit }: { limit: number }): Promise<void> {
  return printList<'connections', ConnectionView>(context, {
    field: 'connections',
    limit,
    page: (paging) => context.call(listConnections, paging),
    columns: [
      { heading: 'KEY', cell: ({ key }) => key },
      { heading: 'TYPE', cell: ({ type }) => type },
      { heading: 'URL', cell: ({ url }) => url ?? '', isProse: true },
      { heading: 'SECRET', cell: ({ secret }) => secret ?? '', isProse: true },
      { heading: 'TEAM', cell: ({ team }) => team ?? '' },
      { heading: 'HARNESSES', cell: ({ harnesses }) => harnesses.join(','), isProse: true },
      timeColumn('CHANGED', ({ updated_at }) => updated_at),
    ],
    whenEmpty: 'There are no connections. Make one with synod connections put.',
  });
}

export async function test(context: Context, key: string): Promise<void> {
  const result = await context.call(testConnection, { key });
  if (result.error && !context.wantsJson)
    throw new CommandError(`${result.error.message} ${result.error.hint}`);
  context.answer(result, () => [`${key} answered with the status ${result.status}.`]);
  if (!result.ok) throw new QuietExit(exitCodes.failed);
}

export async function remove(context: Context, key: string): Promise<void> {
  context.answer(await context.call(deleteConnection, { key }), () => [`Deleted the connection ${key}.`]);
}
