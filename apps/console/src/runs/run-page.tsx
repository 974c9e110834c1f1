import type { RunView } from '@synod/contracts';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import { May } from '../api/caller.tsx';
import { useRead } from '../api/queries.ts';
import { Graph } from '../graph/graph.tsx';
import { outlineOf } from '../graph/outline.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Id, Some, Text } from '../ui/text.tsx';
import { Elapsed, When } from '../ui/time.tsx';
import { Children } from './children.tsx';
import { useRunFeed } from './feed.ts';
import { UncommittedNotice } from './files.tsx';
import { type History, historyOf } from './history.ts';
import { PauseNotice } from './pausing.tsx';
import { progressOf } from './progress.ts';
import { PullRequestChart, PullRequestLink } from './pull-requests.tsx';
import { RunActions } from './run-actions.tsx';
import { LabelLinks } from './run-filter.tsx';
import { RunLink, titleOf } from './run-link.tsx';
import { RunNotices } from './run-notices.tsx';
import { RunTabs } from './run-tabs.tsx';
import { StepPanel } from './step-panel.tsx';
import { Usage } from './usage.tsx';
import './runs.css';

/** Heartbeats and reasons for waiting are not events, and the feed of a failed run does not tell of a retry. */
const mayChange = ({ status }: RunView): boolean => status !== 'completed' && status !== 'cancelled';

export function RunPage({ id }: { id: string }): ReactNode {
  const run = useRead('getRun', { run_id: id }, { live: mayChange });
  return <LoadedPage from={run}>{(found) => <Run run={found} />}</LoadedPage>;
}

function Run({ run }: { run: RunView }): ReactNode {
  const feed = useRunFeed(run.run_id, run.ended_at);
  const history = useMemo(() => historyOf(feed.events), [feed.events]);
  const stepId = useAddress().param('step');
  const inView = run.steps.find(({ step_id }) => step_id === stepId);
  const isLeftOut = Boolean(stepId) && !inView && run.steps.length < run.steps_total;
  const leftOut = useRead('getStep', { step_id: stepId ?? '' }, { enabled: isLeftOut });
  const step = inView ?? leftOut.data;
  return (
    <Page
      title={titleOf(run)}
      trail={[['Runs', '/runs']]}
      status={<Status of={run.status} />}
      actions={
        <May as="operator" of={run}>
          <RunActions run={run} />
        </May>
      }
    >
      <Facts
        strip
        of={{
          Harness: (
            <Link href={`/harnesses/${run.harness_key}?version=${run.version}`}>
              {run.harness_key} v{run.version}
            </Link>
          ),
          Parent: run.parent_run_id && <RunLink id={run.parent_run_id} />,
          Team: run.team,
          'Started by': run.started_by,
          Started: <When at={run.created_at} />,
          Duration: <Elapsed from={run.created_at} to={run.ended_at} />,
          Code:
            run.workspace &&
            `${run.workspace.project} at ${run.workspace.commit?.slice(0, 8) ?? run.workspace.ref}`,
          Branch: run.workspace?.branch,
          'Pull request': run.pull_request && <PullRequestLink of={run.pull_request} />,
          Labels: Object.keys(run.labels).length > 0 && <LabelLinks of={run.labels} />,
          Priority: run.priority !== 0 && run.priority,
          Run: <Id label="run id">{run.run_id}</Id>,
          Trace: <Id label="trace id">{run.trace_id}</Id>,
        }}
      />
      <UncommittedNotice workspace={run.workspace} />
      <PauseNotice run={run} />
      <RunNotices run={run} />
      <Children run={run} />
      <PullRequestChart run={run} events={feed.events} />
      <div className="card">
        <RunGraph run={run} history={history} selected={step?.node} />
      </div>
      <div className="split">
        <RunTabs run={run} feed={feed} history={history} />
        <div className="stack beside">
          {step && <StepPanel key={step.step_id} step={step} run={run} history={history} />}
          <Leases run={run} />
          <Deliberations run={run} />
          <Usage run={run} />
        </div>
      </div>
    </Page>
  );
}

function RunGraph({
  run,
  history,
  selected,
}: {
  run: RunView;
  history: History;
  selected?: string;
}): ReactNode {
  const address = useAddress();
  const version = useRead('getVersion', { version_id: run.version_id });
  const select = (key: string): void =>
    address.change({ step: run.steps.findLast(({ node }) => node === key)?.step_id });
  return (
    <Loaded from={version}>
      {({ document }) => (
        <Graph
          outline={outlineOf(document)}
          {...progressOf(run, history)}
          selected={selected}
          onSelect={select}
        />
      )}
    </Loaded>
  );
}

function Deliberations({ run }: { run: RunView }): ReactNode {
  const nodes = new Map<string, Set<string>>();
  for (const { deliberation_id: id, node } of run.steps) {
    if (id) nodes.set(id, (nodes.get(id) ?? new Set<string>()).add(node));
  }
  if (nodes.size === 0) return null;
  return (
    <Card title="Deliberations">
      {[...nodes].map(([id, keys]) => (
        <Link key={id} href={`/deliberations/${id}`}>
          {[...keys].join(', ')}
        </Link>
      ))}
    </Card>
  );
}

function Leases({ run }: { run: RunView }): ReactNode {
  if (run.leases.length === 0) return null;
  return (
    <Card title="At work now">
      <Some of={run.leases} atFirst={8}>
        {({ work_item_id, agent_id, node, attempt, progress }) => (
          <div key={work_item_id}>
            <strong>{visible(agent_id)}</strong>{' '}
            <span className="muted">
              on {node}
              {attempt > 1 && `, attempt ${attempt}`}
            </span>
            {progress && <Text>{progress}</Text>}
          </div>
        )}
      </Some>
    </Card>
  );
}
