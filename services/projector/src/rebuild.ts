import {
  type Environment,
  inBatches,
  type RowRef,
  replay,
  type StreamHead,
  type StreamRef,
  streamName,
  unfolded,
} from '@synod/eventing';
import { ledgerRows } from './ledger/rebuild.ts';
import { type AnyRow, type Projection, rowsOf, viewsOf, writeRows } from './projection.ts';
import { projections } from './projections/index.ts';

export interface RebuiltViews {
  streams: number;
  rows: number;
  /** Rows that no stream accounts for. */
  removed: number;
  /** Streams that could not be read. */
  failed: string[];
}

type Stores = Pick<Environment, 'events' | 'views' | 'log'>;

/** Rewrites every view from the events, in place, so lists keep answering and projectors keep running. */
export async function rebuildViews(stores: Stores): Promise<RebuiltViews> {
  const total: RebuiltViews = { streams: 0, rows: 0, removed: 0, failed: [] };
  for (const projection of projections) await rebuild(stores, projection, total);
  await rebuildLedgers(stores, total);
  return total;
}

function nameOf({ org, id }: RowRef): string {
  return `${org}/${id}`;
}

async function rebuild(stores: Stores, projection: Projection, total: RebuiltViews): Promise<void> {
  // The rows are listed before the streams, so a row that is written meanwhile is never taken for a stray.
  const strays = await Promise.all(viewsOf(projection).map((view) => listRows(stores.views.all(view))));
  const streams = await allStreams(stores, projection.kind.category);
  const failedBefore = total.failed.length;

  await inBatches(streams, async (batch) => {
    const folded = await Promise.all(batch.map((stream) => foldRows(stores, projection, stream, total)));
    for (const [index, view] of viewsOf(projection).entries()) {
      const rows = folded.flatMap((byView) => byView[index] ?? []);
      // The store would keep a row whose version no commit has reached.
      const ahead = rows.filter((row) => (strays[index]?.get(nameOf(row))?.version ?? 0) > row.version);
      if (ahead.length > 0)
        await stores.views.remove<AnyRow['body']>(
          view,
          ahead.map(({ org, id }) => ({ org, id })),
        );
      for (const row of rows) strays[index]?.delete(nameOf(row));
      total.rows += rows.filter(({ erased }) => !erased).length;
    }
    await writeRows(stores.views, projection, folded);
  });
  total.streams += streams.length;

  // The rows of an unreadable stream look like strays, and are better kept.
  if (total.failed.length > failedBefore) return;
  for (const [index, view] of viewsOf(projection).entries()) {
    const rows = [...(strays[index]?.values() ?? [])];
    await inBatches(rows, (batch) => stores.views.remove<AnyRow['body']>(view, batch));
    total.removed += rows.length;
  }
}

async function rebuildLedgers(stores: Stores, total: RebuiltViews): Promise<void> {
  const { category, views, pages } = ledgerRows;
  const strays = await Promise.all(views.map((view) => listRows(stores.views.all(view))));
  for (const stream of await allStreams(stores, category)) {
    // The store would keep a row whose version no commit has reached.
    for (const [index, view] of views.entries()) {
      const ahead = [...(strays[index]?.values() ?? [])].filter(
        ({ org, version }) => org === stream.org && version > stream.version,
      );
      await inBatches(ahead, (batch) => stores.views.remove<AnyRow['body']>(view, batch));
    }
    for await (const page of pages(stores, stream.org)) {
      for (const [index, view] of views.entries()) {
        const rows = page[index] ?? [];
        await stores.views.put(view, rows);
        for (const row of rows) strays[index]?.delete(nameOf(row));
        total.rows += rows.length;
      }
    }
    total.streams += 1;
  }
  for (const [index, view] of views.entries()) {
    const rows = [...(strays[index]?.values() ?? [])];
    await inBatches(rows, (batch) => stores.views.remove<AnyRow['body']>(view, batch));
    total.removed += rows.length;
  }
}

async function listRows(rows: AsyncIterable<AnyRow>): Promise<Map<string, RowRef & { version: number }>> {
  const listed = new Map<string, RowRef & { version: number }>();
  for await (const { org, id, version } of rows) listed.set(nameOf({ org, id }), { org, id, version });
  return listed;
}

async function allStreams({ events }: Stores, category: string): Promise<StreamHead[]> {
  const streams = new Map<string, StreamHead>();
  for (let scan = await events.scan(category); ; scan = await events.scan(category, scan.cursor)) {
    for (const head of scan.heads)
      if (head.version > (streams.get(streamName(head))?.version ?? 0)) streams.set(streamName(head), head);
    if (!scan.more) return [...streams.values()];
  }
}

async function foldRows(
  stores: Stores,
  projection: Projection,
  stream: StreamRef,
  total: RebuiltViews,
): Promise<AnyRow[][]> {
  const folded = unfolded(projection, stream);
  try {
    await replay(stores, projection, folded);
    // An erased stream may have been dropped since it was listed.
    return folded.version > 0 ? rowsOf(projection, folded, 0) : [];
  } catch (error) {
    stores.log.error({ err: error, stream: streamName(stream) }, 'A stream could not be projected');
    total.failed.push(streamName(stream));
    return [];
  }
}
