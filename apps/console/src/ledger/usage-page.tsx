import type { SpendDimension } from '@synod/contracts';
import type { ReactNode } from 'react';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { count, dollars, words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Chart } from '../ui/chart.tsx';
import { Select } from '../ui/controls.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Filter, Tabs, useChoice } from '../ui/tabs.tsx';
import { useNow } from '../ui/time.tsx';
import { type Day, dayBefore, daysOf, type Measure, roundedUp, type Series, seriesOf } from './series.ts';
import './ledger.css';

const GROUPS = ['harness', 'team', 'model', 'agent', 'project'] as const;
const PERIODS = ['30', '7', '90', '365'] as const;
const REFRESH_MS = 15_000;
const LISTED_SERIES = 100;

const measures: Record<Measure, { label: string; show(amount: number): string }> = {
  cost_usd: { label: 'Cost', show: dollars },
  tokens: { label: 'Tokens', show: count },
  model_calls: { label: 'Model calls', show: count },
};
const MEASURES = Object.keys(measures) as Measure[];

interface Shown {
  by: SpendDimension;
  measure: Measure;
  last: string;
  length: number;
}

export function UsagePage(): ReactNode {
  const { param, change } = useAddress();
  const period = useChoice('days', PERIODS);
  const shown: Shown = {
    by: useChoice('by', GROUPS),
    measure: useChoice('measure', MEASURES),
    last: new Date(useNow(REFRESH_MS)).toISOString().slice(0, 10),
    length: Number(period),
  };
  const from = dayBefore(shown.last, shown.length - 1);
  const report = useRead(
    'reportUsage',
    { from, team: param('team'), group_by: ['day', shown.by] },
    { live: true, everyMs: REFRESH_MS },
  );
  const teams = useRead('reportUsage', { from, group_by: ['team'] }).data?.rows.flatMap(
    ({ team }) => team ?? [],
  );
  const actions = (
    <>
      {!!teams?.length && <Filter param="team" options={teams.toSorted()} label={String} />}
      <Select
        label="Measure"
        value={shown.measure}
        options={MEASURES.map((measure) => [measure, measures[measure].label])}
        onChange={(measure) => change({ measure })}
      />
      <Select
        label="Period"
        value={period}
        options={PERIODS.toSorted((a, b) => Number(a) - Number(b)).map((days) => [days, `Last ${days} days`])}
        onChange={(days) => change({ days })}
      />
    </>
  );
  return (
    <Page title="Usage" actions={actions}>
      <Tabs param="by" options={GROUPS} />
      <Loaded from={report}>{(answer) => <Report {...answer} shown={shown} />}</Loaded>
    </Page>
  );
}

function Report({ rows, total, shown }: Answer<'reportUsage'> & { shown: Shown }): ReactNode {
  if (rows.length === 0) {
    return (
      <div className="card">
        <Empty title="No spend in this period.">Agents report what they spend as they work.</Empty>
      </div>
    );
  }
  const series = seriesOf(rows, shown.by, shown.measure);
  const totals = MEASURES.map((measure) => [measures[measure].label, measures[measure].show(total[measure])]);
  return (
    <>
      <Card
        title={`${measures[shown.measure].label} by day`}
        aside={<span className="muted small">UTC</span>}
      >
        <Facts strip of={Object.fromEntries(totals)} />
        <DailyChart days={daysOf(rows, series, shown)} show={measures[shown.measure].show} />
      </Card>
      <Card title={`By ${shown.by}`} flush>
        <Shares series={series} shown={shown} />
      </Card>
    </>
  );
}

function DailyChart({ days, show }: { days: Day[]; show(amount: number): string }): ReactNode {
  const bars = days.map(({ day, total, parts }) => ({
    name: day,
    summary: show(total),
    parts: parts.map((amount, series) => ({ series, amount })),
  }));
  return <Chart bars={bars} top={roundedUp(Math.max(...days.map(({ total }) => total)))} show={show} />;
}

/** It is the chart's legend too. */
function Shares({ series, shown: { by, measure } }: { series: Series[]; shown: Shown }): ReactNode {
  const largest = series[0]?.[measure] || 1;
  return (
    <table className="shares">
      {series.length > LISTED_SERIES && (
        <caption className="muted padded">
          The largest {LISTED_SERIES} of {count(series.length)}. <code>synod usage</code> prints them all.
        </caption>
      )}
      <thead>
        <tr>
          <th scope="col">{words(by)}</th>
          {MEASURES.map((each) => (
            <th key={each} scope="col">
              {measures[each].label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {series.slice(0, LISTED_SERIES).map((one) => (
          <tr key={JSON.stringify(one.name)}>
            <th scope="row">
              {one.name === null ? <span className="muted">No {by}</span> : visible(one.name)}
              <i data-series={one.colour} style={{ width: `${(100 * one[measure]) / largest}%` }} />
            </th>
            {MEASURES.map((each) => (
              <td key={each}>{measures[each].show(one[each])}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
