import type { ChildCounts, RunRow, RunStatus, RunView, StepView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { count, dollars } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Select } from '../ui/controls.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status, toneOf } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Elapsed } from '../ui/time.tsx';
import { pullRequestColumn } from './pull-requests.tsx';
import { hrefOf, titleOf } from './run-link.tsx';
import './children.css';

const LATEST = 8;
const SHOWN: [RunStatus | 'all', string][] = [
  ['all', 'All'],
  ['failed', 'Failed'],
  ['waiting_for_user', 'Waiting for a person'],
  ['waiting_for_agent', 'Waiting for an agent'],
  ['running', 'Running'],
  ['queued', 'Queued'],
  ['completed', 'Completed'],
  ['cancelled', 'Cancelled'],
];

const columns: Column<RunRow>[] = [
  { heading: 'Run', width: '2fr', cell: titleOf },
  { heading: 'Status', width: '150px', cell: (run) => <Status of={run.status} /> },
  pullRequestColumn,
  {
    heading: 'Why',
    width: '3fr',
    cell: ({ error }) => error && <span title={error.message}>{visible(error.message)}</span>,
  },
  { heading: 'Cost', width: '70px', minor: true, cell: (run) => dollars(run.cost_usd) },
  {
    heading: 'Duration',
    width: '90px',
    minor: true,
    cell: (run) => <Elapsed from={run.created_at} to={run.ended_at} />,
  },
];

/** How far each `child_run` node has come, and the children themselves: at first those that have failed, if any have. */
export function Children({ run }: { run: RunView }): ReactNode {
  const steps = [
    ...new Map(run.steps.filter(({ children }) => children).map((step) => [step.node, step])).values(),
  ];
  return steps.length > 0 && <ChildrenOf runId={run.run_id} steps={steps} />;
}

function ChildrenOf({ runId, steps }: { runId: string; steps: StepView[] }): ReactNode {
  const address = useAddress();
  const usual = steps.some(({ children }) => children?.failed) ? 'failed' : 'all';
  const [shown = usual] = SHOWN.find(([status]) => status === address.param('children')) ?? [];
  const status = shown === 'all' ? undefined : shown;
  const page = useRead('listRuns', { parent_run_id: runId, status, limit: LATEST }, { live: true });
  const list = { data: page.data?.runs, error: page.error, refetch: page.refetch };
  const choice = (
    <Select
      label="Children shown"
      value={shown}
      options={SHOWN}
      onChange={(children) => address.change({ children })}
    />
  );
  return (
    <Card title="Children" aside={choice} flush>
      <div className="padded stack">
        {steps.map(
          ({ step_id, node, status, children, children_cost_usd = 0 }) =>
            children && (
              <Progress
                key={step_id}
                node={node}
                counts={children}
                cost={children_cost_usd}
                isCancelled={status === 'cancelled'}
              />
            ),
        )}
      </div>
      <div className="child-runs">
        <Table
          label="Child runs"
          list={list}
          columns={columns}
          hrefOf={hrefOf}
          empty={<Empty title="No such children." />}
        />
      </div>
      {page.data?.next_cursor && (
        <div className="padded">
          <Link href={`/runs?parent=${runId}${status ? `&status=${status}` : ''}`}>See them all</Link>
        </div>
      )}
    </Card>
  );
}

function Progress({
  node,
  counts,
  cost,
  isCancelled,
}: {
  node: string;
  counts: ChildCounts;
  cost: number;
  isCancelled: boolean;
}): ReactNode {
  const { total, started, waiting_for_user, completed, failed } = counts;
  const asking = isCancelled ? 0 : waiting_for_user;
  const others = started - completed - failed - asking;
  const parts = [
    { status: 'completed', what: 'completed', size: completed },
    { status: 'failed', what: 'failed', size: failed },
    { status: 'waiting_for_user', what: 'waiting for a person', size: asking },
    isCancelled
      ? { status: 'cancelled', what: 'cancelled', size: others }
      : { status: 'running', what: 'under way', size: others },
    { status: 'unstarted', what: 'not started', size: total - started },
  ].filter(({ size }) => size > 0);
  return (
    <div className="stack tight">
      <div className="row wrap">
        <strong>{visible(node)}</strong>
        {parts.map(({ status, what, size }) => (
          <Status key={status} of={status} label={`${count(size)} ${what}`} />
        ))}
        <span className="muted">
          of {count(total)}, for {dollars(cost)}
        </span>
      </div>
      <div className="meter parted" aria-hidden="true">
        {parts.map(({ status, size }) => (
          <i key={status} data-tone={toneOf(status)} data-status={status} style={{ flexGrow: size }} />
        ))}
      </div>
    </div>
  );
}
