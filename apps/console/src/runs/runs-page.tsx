import { isEmptyFilter, type RunFilter, type RunRow } from '@synod/contracts';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { useMayCall } from '../api/caller.tsx';
import { useList, useRead } from '../api/queries.ts';
import { teamColumn } from '../teams/choice.tsx';
import { dollars } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Page } from '../ui/page.tsx';
import { type Selection, useSelection } from '../ui/selection.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Elapsed, When } from '../ui/time.tsx';
import { pullRequestColumn } from './pull-requests.tsx';
import { RunFilterBar, useRunFilter } from './run-filter.tsx';
import { hrefOf, titleOf } from './run-link.tsx';
import { SteerMany } from './steer-many.tsx';
import './runs-page.css';

function RunName({ run }: { run: RunRow }): ReactNode {
  const labels = Object.entries(run.labels).map((pair) => visible(pair.join('=')));
  const error = run.error && visible(run.error.message);
  return (
    <span className="run-name">
      <span className="clip">{visible(titleOf(run))}</span>
      {error && (
        <span className="clip fault" title={error}>
          {error}
        </span>
      )}
      {labels.length > 0 && (
        <span className="row snug" title={labels.join('\n')}>
          {labels.map((label) => (
            <span key={label} className="tag">
              {label}
            </span>
          ))}
        </span>
      )}
    </span>
  );
}

const columns: Column<RunRow>[] = [
  { heading: 'Run', width: '4fr', cell: (run) => <RunName run={run} /> },
  { heading: 'Status', width: '150px', cell: (run) => <Status of={run.status} /> },
  teamColumn,
  pullRequestColumn,
  { heading: 'Harness', width: '1.5fr', minor: true, cell: (run) => `${run.harness_key} v${run.version}` },
  { heading: 'Started by', width: '1fr', minor: true, cell: (run) => run.started_by },
  { heading: 'Started', width: '80px', cell: (run) => <When at={run.created_at} /> },
  { heading: 'Duration', width: '80px', cell: (run) => <Elapsed from={run.created_at} to={run.ended_at} /> },
  { heading: 'Cost', width: '64px', cell: (run) => (run.cost_usd > 0 ? dollars(run.cost_usd) : '') },
];

function Runs({
  filter,
  ...rest
}: {
  filter: RunFilter;
  empty: ReactNode;
  selection?: Selection<RunRow>;
}): ReactNode {
  const list = useList('listRuns', filter, 'runs');
  return <Table label="Runs" list={list} columns={columns} hrefOf={hrefOf} {...rest} />;
}

export function RunsTable({ harness }: { harness: string }): ReactNode {
  return <Runs filter={{ harness_id: harness }} empty={<Empty title="This harness has no runs yet." />} />;
}

function NoRuns(): ReactNode {
  const choose = (
    <Link href="/harnesses" className="button">
      Choose a harness
    </Link>
  );
  return (
    <Empty title="No runs yet." action={choose}>
      A run is a published harness, set going with an input.
    </Empty>
  );
}

/** It says why, where it can: a name that nothing has, or matches that are all child runs. */
function NoMatch({ filter }: { filter: RunFilter }): ReactNode {
  const address = useAddress();
  const wider = useRead('listRuns', { ...filter, roots_only: false, limit: 1 }).data;
  const showChildren = filter.roots_only && !!wider?.runs.length && (
    <Link replace href={address.with({ children: 'shown' })} className="button">
      Show the child runs that do
    </Link>
  );
  return (
    <Empty title="No runs match." action={showChildren}>
      {wider?.warning ? visible(wider.warning) : filter.search && 'A search finds whole words.'}
    </Empty>
  );
}

export function RunsPage(): ReactNode {
  const filter = useRunFilter();
  const selection = useSelection<RunRow>(hrefOf, titleOf);
  const maySteer = useMayCall()('cancelRuns');
  // What another filter hides must not stay ticked.
  useEffect(selection.clear, [JSON.stringify(filter)]);
  const empty = isEmptyFilter({ ...filter, roots_only: false }) ? <NoRuns /> : <NoMatch filter={filter} />;
  return (
    <Page title="Runs">
      <RunFilterBar />
      {maySteer && <SteerMany selection={selection} />}
      <Runs filter={filter} empty={empty} selection={maySteer ? selection : undefined} />
    </Page>
  );
}
