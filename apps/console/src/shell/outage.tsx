import { type ReactNode, useSyncExternalStore } from 'react';
import { queries } from '../api/queries.ts';
import { Notice } from '../ui/states.tsx';

const cache = queries.getQueryCache();

function subscribe(onChange: () => void): () => void {
  // The cache also changes while other components render, when no state may be set.
  return cache.subscribe(() => queueMicrotask(onChange));
}

function refreshFailure(): string | undefined {
  const failed = cache
    .findAll({ type: 'active' })
    .find(({ state }) => state.error && state.data !== undefined);
  return failed?.state.error?.message;
}

/** Says so when something on the page could not be read again. */
export function Outage(): ReactNode {
  const failure = useSyncExternalStore(subscribe, refreshFailure);
  if (!failure) return null;
  return (
    <Notice tone="waiting" title="This page may be out of date.">
      {failure}
    </Notice>
  );
}
