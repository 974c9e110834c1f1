import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { download } from '../api/client.ts';
import { Diff } from './diff.tsx';
import { Loaded } from './states.tsx';

/** A patch that is too long for an answer. Its start alone would hide the files after a large one. */
export function WholePatch({ id }: { id: string }): ReactNode {
  const patch = useQuery({
    queryKey: ['patch', id],
    queryFn: async ({ signal }) => (await download(id, signal)).text(),
    staleTime: 'static',
    gcTime: 0,
  });
  return <Loaded from={patch}>{(text) => <Diff patch={text} />}</Loaded>;
}
