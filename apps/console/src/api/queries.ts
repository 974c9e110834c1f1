import { isRefusal } from '@synod/contracts';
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
const PAGE_SIZE = 200;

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
  /** Read again and again, or for as long as this holds of the answer. */
  live?: boolean | ((data: Data) => boolean);
  enabled?: boolean;
  /** Show the last answer while one for other arguments is on its way. */
  keepPrevious?: boolean;
}

export function useRead<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  { live = false, enabled, keepPrevious }: ReadOptions<Answer<Key>> = {},
): UseQueryResult<Answer<Key>> {
  return useQuery<Answer<Key>>({
    queryKey: [key, args],
    queryFn: ({ signal }) => call(key, args, signal),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    // A token stands for one caller for as long as it lasts.
    staleTime: key === 'whoami' ? Number.POSITIVE_INFINITY : 0,
    refetchInterval({ state: { data, error } }) {
      if (error) return mayPass(error) && REFRESH_MS;
      return (typeof live === 'function' ? data !== undefined && live(data) : live) && REFRESH_MS;
    },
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

/** `entriesOf` must be the same function at each render. */
export function useList<Key extends Paged, Entry>(
  key: Key,
  args: Args<Key>,
  entriesOf: (page: Answer<Key>) => Entry[],
): Listing<Entry> {
  const list = useInfiniteQuery({
    queryKey: [key, args, 'pages'],
    queryFn: ({ pageParam, signal }) => call(key, { limit: PAGE_SIZE, ...args, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { next_cursor: string | null }).next_cursor,
    // Every page is read again, so a long list is refreshed less often, and is not kept once it is left.
    refetchInterval: ({ state: { data, error } }) =>
      (!error || mayPass(error)) && REFRESH_MS * (data?.pages.length ?? 1),
    gcTime: 10_000,
  });
  const pages = list.data?.pages;
  return {
    data: useMemo(() => pages?.flatMap(entriesOf), [pages, entriesOf]),
    error: list.error,
    refetch: list.refetch,
    loadMore: list.hasNextPage
      ? () => list.isFetchingNextPage || list.isFetchNextPageError || list.fetchNextPage()
      : undefined,
  };
}
