import type { ListName } from '@synod/contracts';
import type { Query } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { call } from './client.ts';
import { type Following, queries, REFRESH_MS } from './queries.ts';

/** Shorter than the time after which proxies commonly give up. */
const WAIT_MS = 25_000;

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** A browser has six connections to a host, which the feeds of hidden tabs would use up. */
export function useIsHidden(): boolean {
  return useSyncExternalStore(onVisibilityChange, () => document.hidden);
}

const due = new WeakSet<Query>();

/** Reads again after the read in hand, which may have missed the change, and no sooner than the gap allows. */
async function readAgain(query: Query, gapMs: number): Promise<void> {
  if (due.has(query)) return;
  due.add(query);
  await query.promise?.catch(() => {});
  const { data, dataUpdatedAt } = query.state;
  // Every page of a list is read again, so a long one is read less often.
  const pages =
    query.queryKey.at(-1) === 'pages' ? (data as { pages: unknown[] } | undefined)?.pages : undefined;
  await new Promise((end) => setTimeout(end, dataUpdatedAt + gapMs * (pages?.length ?? 1) - Date.now()));
  await query.promise?.catch(() => {});
  due.delete(query);
  if (query.isActive()) await query.fetch().catch(() => {});
}

function refresh(isChanged: (list: ListName) => boolean): void {
  for (const query of queries.getQueryCache().findAll({ type: 'active' })) {
    const following = query.observers
      .map(({ options }) => options.meta as Following | undefined)
      .find((meta) => meta && isChanged(meta.list) && meta.isLive(query.state.data));
    if (following) void readAgain(query, following.gapMs);
  }
}

async function follow(signal: AbortSignal): Promise<void> {
  let cursor: string | undefined;
  while (!signal.aborted) {
    try {
      const answer = await call('waitForChanges', { cursor, wait_ms: WAIT_MS }, signal);
      cursor = answer.cursor;
      refresh((list) => answer.changed.includes(list));
    } catch {
      // Without the feed the page reads by the clock, and those reads say what is wrong.
      if (!signal.aborted) refresh(() => true);
      await new Promise((end) => setTimeout(end, REFRESH_MS));
    }
  }
}

/** Has whatever the page shows read again when its list changes. One call waits for all of them. */
export function useChanges(isAllowed: boolean): void {
  const isHidden = useIsHidden();
  useEffect(() => {
    if (isHidden || !isAllowed) return undefined;
    const stop = new AbortController();
    const doubt = (): void => refresh(() => true);
    void follow(stop.signal);
    addEventListener('offline', doubt, { signal: stop.signal });
    return () => stop.abort();
  }, [isHidden, isAllowed]);
}
