import { isRefusal, type ListName } from '@synod/contracts';
import {
  keepPreviousData,
  QueryClient,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from '@tanstack/react-query';
import { useMemo } from 'react';
import { call } from './client.ts';
import { onCredentialsChange } from './credentials.ts';
import type { Answer, Args, OperationKey } from './operations.ts';

/** How often what has no feed is read again, while its tab is in view. */
export const REFRESH_MS = 2000;
/** The feed can miss a change when a projector dies, so what follows it is also read this often. */
const BACKSTOP_MS = 60_000;
/** However often its list changes, a read is not repeated sooner than this. */
const GAP_MS = 1000;
const PAGE_SIZE = 200;

/** The reads whose answers change only when a list does. Any other live read goes by the clock. */
const FOLLOWS: Partial<Record<OperationKey, ListName>> = {
  getApproval: 'approvals',
  getBoardNode: 'board',
  getDeliberation: 'runs',
  getHarness: 'harnesses',
  getSessionStatus: 'sessions',
  getVersion: 'harnesses',
  listApprovals: 'approvals',
  listArtifacts: 'artifacts',
  listBoardNodes: 'board',
  listHarnesses: 'harnesses',
  listRuns: 'runs',
  listSessions: 'sessions',
  listSubagentRuns: 'tasks',
  listTaskPlans: 'board',
  snapshotSessions: 'sessions',
};

/** What a query tells the feed of changes, as its `meta`. */
export type Following = { list: ListName; gapMs: number; isLive(data: unknown): boolean };

interface Liveness<Data> {
  meta: Following | undefined;
  refetchInterval(query: { state: { data: Data | undefined; error: Error | null } }): number | false;
}

/** The options that keep a query of an operation up to date. */
export function keptFresh<Data>(
  key: OperationKey,
  live: boolean | ((data: Data) => boolean),
  { gapMs = GAP_MS, everyMs = REFRESH_MS } = {},
): Liveness<Data> {
  const list = FOLLOWS[key];
  const isLive = (data: Data | undefined): boolean =>
    typeof live === 'function' ? data === undefined || live(data) : live;
  return {
    meta: list && { list, gapMs, isLive },
    refetchInterval({ state: { data, error } }) {
      if (error) return mayPass(error) && REFRESH_MS;
      return isLive(data) && (list ? BACKSTOP_MS : everyMs);
    },
  };
}

function mayPass(error: unknown): boolean {
  return isRefusal(error, 'unavailable', 'rate.limited', 'internal');
}

export const queries = new QueryClient({
  defaultOptions: {
    // A local server answers although the browser thinks itself offline.
    queries: { networkMode: 'always', retry: false },
    mutations: { networkMode: 'always' },
  },
});

// What one token has read is never shown to the next.
onCredentialsChange(() => queries.clear());

interface ReadOptions<Data> {
  /** Keep it up to date, or for as long as this holds of the answer. */
  live?: boolean | ((data: Data) => boolean);
  /** For a live read that has no list to follow. */
  everyMs?: number;
  /** For one that has: the least time between two reads. */
  gapMs?: number;
  enabled?: boolean;
  /** Show the last answer while one for other arguments is on its way. */
  keepPrevious?: boolean;
}

export function useRead<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  { live = false, everyMs, gapMs, enabled, keepPrevious }: ReadOptions<Answer<Key>> = {},
): UseQueryResult<Answer<Key>> {
  return useQuery<Answer<Key>>({
    queryKey: [key, args],
    queryFn: ({ signal }) => call(key, args, signal),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    // A token stands for one caller for as long as it lasts.
    staleTime: key === 'whoami' ? Number.POSITIVE_INFINITY : 0,
    ...keptFresh(key, live, { everyMs, gapMs }),
  });
}

/** What a page needs to know of a read to show it. */
export interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

export interface Listing<Entry> extends Reading<Entry[]> {
  /** Set while there is a further page. */
  loadMore?: () => void;
}

type Paged = { [Key in OperationKey]: 'next_cursor' extends keyof Answer<Key> ? Key : never }[OperationKey];

type EntryOf<List> = List extends (infer Entry)[] ? Entry : never;

/** A list that is read page by page, and kept up to date. `field` is where a page has its entries. */
export function useList<Key extends Paged, Field extends keyof Answer<Key>>(
  key: Key,
  args: Args<Key>,
  field: Field,
): Listing<EntryOf<Answer<Key>[Field]>> {
  const list = useInfiniteQuery({
    queryKey: [key, args, 'pages'],
    queryFn: ({ pageParam, signal }) => call(key, { limit: PAGE_SIZE, ...args, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { next_cursor: string | null }).next_cursor,
    ...keptFresh<unknown>(key, true),
    // Every page would be read again on the way back, so a list is not kept once it is left.
    gcTime: 10_000,
  });
  const pages = list.data?.pages;
  return {
    data: useMemo(
      () => pages?.flatMap((page) => page[field] as EntryOf<Answer<Key>[Field]>[]),
      [pages, field],
    ),
    error: list.error,
    refetch: list.refetch,
    loadMore: list.hasNextPage
      ? () => list.isFetchingNextPage || list.isFetchNextPageError || list.fetchNextPage()
      : undefined,
  };
}
