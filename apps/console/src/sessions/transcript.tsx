import type { BrokenTurn, SessionItem, TurnOutcome } from '@synod/contracts';
import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode, useState } from 'react';
import { call } from '../api/client.ts';
import { keptFresh, queries } from '../api/queries.ts';
import { count } from '../text/format.ts';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { awaitsAnswer, Item } from './item.tsx';

const SHOWN_ITEMS = 100;
/** While the agent writes, its words should appear as they come. */
const GAP_MS = 300;

const BREAKS: Record<TurnOutcome, string> = {
  done: 'The turn ended.',
  cancelled: 'The turn was stopped.',
  refused: 'The agent refused to go on.',
  limit: "The turn was cut off at one of the agent's limits.",
  error: 'The turn failed.',
};

interface Said {
  items: SessionItem[];
  breaks: BrokenTurn[];
  /** Where the next read goes on from. */
  position?: { since: number; server_id: string };
}

async function catchUp(session: string, known: Said, signal: AbortSignal): Promise<Said> {
  const items = new Map(known.items.map((item) => [item.id, item]));
  const breaks = new Map(known.breaks.map((broken) => [broken.turn, broken]));
  for (let cursor: string | undefined; ; ) {
    const page = await call('snapshotSessions', { session, ...known.position, cursor }, signal);
    if (page.reset && !cursor) for (const kept of [items, breaks]) kept.clear();
    for (const item of page.sessions.flatMap((one) => one.items)) items.set(item.id, item);
    for (const broken of page.sessions.flatMap((one) => one.broken_turns ?? []))
      breaks.set(broken.turn, broken);
    const position = { since: page.seq, server_id: page.server_id };
    if (page.next_cursor === null)
      return { items: [...items.values()], breaks: [...breaks.values()], position };
    cursor = page.next_cursor;
  }
}

/** A session's items, oldest first. Each refresh fetches only what has changed. */
export function Transcript({ session }: { session: string }): ReactNode {
  const said = useQuery<Said>({
    queryKey: ['transcript', session],
    queryFn: ({ queryKey, signal }) =>
      catchUp(session, queries.getQueryData(queryKey) ?? { items: [], breaks: [] }, signal),
    // Comparing would keep an item whose start is the same, though the rest of it has grown.
    structuralSharing: false,
    ...keptFresh('snapshotSessions', true, { gapMs: GAP_MS }),
  });
  return <Loaded from={said}>{(found) => <Items session={session} said={found} />}</Loaded>;
}

function Items({ session, said: { items, breaks } }: { session: string; said: Said }): ReactNode {
  const [shown, setShown] = useState(SHOWN_ITEMS);
  const breaksAfter = (id: string | null): ReactNode =>
    breaks
      .filter(({ after_item_id }) => after_item_id === id)
      .map((one) => <Break key={one.turn} of={one} />);
  const entryOf = (item: SessionItem): ReactNode => (
    <Fragment key={item.id}>
      <Item session={session} item={item} />
      {breaksAfter(item.id)}
    </Fragment>
  );
  // What waits for the person is pinned last, however much has come after it.
  const entries = [
    ...items.slice(-shown).filter((item) => !awaitsAnswer(item)),
    ...items.filter(awaitsAnswer),
  ];
  return (
    <section className="stack" aria-label="Transcript">
      {items.length + breaks.length === 0 && <Empty title="Nothing has been said yet." />}
      {items.length > shown ? (
        <button type="button" className="more" onClick={() => setShown(shown + SHOWN_ITEMS)}>
          Show earlier ({count(items.length - shown)} left)
        </button>
      ) : (
        breaksAfter(null)
      )}
      {entries.map(entryOf)}
    </section>
  );
}

function Break({ of: { outcome, error } }: { of: BrokenTurn }): ReactNode {
  return (
    <Notice tone={outcome === 'error' ? 'bad' : 'waiting'} title={BREAKS[outcome]}>
      {error && <Text>{error.message}</Text>}
    </Notice>
  );
}
