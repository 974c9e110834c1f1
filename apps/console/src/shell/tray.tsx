import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { reports, shownInPlace } from '../api/reports.ts';
import { useStore } from '../api/store.ts';
import { ReportNotice } from '../ui/action.tsx';
import { Outage } from './outage.tsx';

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
