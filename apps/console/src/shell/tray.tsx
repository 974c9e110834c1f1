import { type ReactNode, useSyncExternalStore } from 'react';
import { useLocation } from 'wouter';
import { queries } from '../api/queries.ts';
import { reports, shownInPlace } from '../api/reports.ts';
import { useStore } from '../api/store.ts';
import { ReportNotice } from '../ui/action.tsx';
import { Notice } from '../ui/states.tsx';

/** What the person must be told whichever page they are on. */
export function Tray(): ReactNode {
  const [path] = useLocation();
  const inPlace = useStore(shownInPlace);
  const shown = useStore(reports).filter(({ sender, error }) => !error || !inPlace.includes(sender));
  return (
    <section className="tray stack tight" aria-label="Notices">
      {shown.map((report) => (
        <ReportNotice key={report.intent} report={report} linked={report.page?.href.split('?')[0] !== path} />
      ))}
      <Outage />
    </section>
  );
}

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
function Outage(): ReactNode {
  const failure = useSyncExternalStore(subscribe, refreshFailure);
  if (!failure) return null;
  return (
    <Notice tone="waiting" title="This page may be out of date.">
      {failure}
    </Notice>
  );
}
