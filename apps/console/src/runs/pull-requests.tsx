import {
  type EventView,
  type PullRequestCounts,
  type PullRequestView,
  type RunSummary,
  type RunView,
  standingOfPullRequest,
} from '@synod/contracts';
import { type ReactNode, useMemo } from 'react';
import { count } from '../text/format.ts';
import { Chart } from '../ui/chart.tsx';
import { type Bound, Checkbox } from '../ui/controls.tsx';
import { Card } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import type { Column } from '../ui/table.tsx';
import { OutsideLink } from '../ui/text.tsx';
import { useNow } from '../ui/time.tsx';
import { countsOverTime } from './pull-request-counts.ts';

const BARS = 60;
const REDRAW_MS = 60_000;
const BOTTOM_UP = ['merged', 'closed', 'failing', 'open'] as const;
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function PullRequestLink({ of }: { of: PullRequestView }): ReactNode {
  return (
    <span className="row wrap">
      <OutsideLink uri={of.url} />
      <Status of={standingOfPullRequest(of)} />
    </span>
  );
}

function Standing({ of }: { of: PullRequestView }): ReactNode {
  const standing = standingOfPullRequest(of);
  return <Status of={standing} label={`#${of.number} ${standing}`} />;
}

export const pullRequestColumn: Column<RunSummary> = {
  heading: 'Pull request',
  width: '130px',
  neededBy: ({ pull_request }) => pull_request,
  cell: ({ pull_request }) => pull_request && <Standing of={pull_request} />,
};

function partsOf(counts: PullRequestCounts): { series: string; amount: number; label: string }[] {
  return BOTTOM_UP.map((series) => ({
    series,
    amount: counts[series],
    label: `${count(counts[series])} ${series}`,
  })).filter(({ amount }) => amount > 0);
}

/** Those of a run's children, over time. */
export function PullRequestChart({ run, events }: { run: RunView; events: EventView[] }): ReactNode {
  const nowMs = useNow(!run.ended_at && REDRAW_MS);
  const endMs = run.ended_at ? Date.parse(run.ended_at) : nowMs - (nowMs % 1000);
  const moments = useMemo(() => countsOverTime(events, endMs, BARS), [events, endMs]);
  const latest = moments.at(-1);
  if (!latest) return null;
  const bars = moments.map(({ atMs, counts }) => {
    const parts = partsOf(counts);
    return { name: moment.format(atMs), summary: parts.map(({ label }) => label).join(', '), parts };
  });
  const present = partsOf(latest.counts);
  const total = present.reduce((sum, { amount }) => sum + amount, 0);
  return (
    <Card title="Pull requests">
      <div className="row wrap">
        {present.map(({ series, label }) => (
          <Status key={series} of={series} label={label} />
        ))}
      </div>
      <Chart bars={bars} top={total + (total % 2)} show={count} />
    </Card>
  );
}

export function ClosingChoice(bound: Bound<boolean>): ReactNode {
  return <Checkbox {...bound}>Also close the open pull requests, with those of child runs</Checkbox>;
}
