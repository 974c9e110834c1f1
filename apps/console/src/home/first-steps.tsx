import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useMayCall } from '../api/caller.tsx';
import { useRead } from '../api/queries.ts';
import { Card } from '../ui/page.tsx';
import { StatusMark } from '../ui/status.tsx';

/** What to do first, until there has been a run, a task or a session. */
export function FirstSteps(): ReactNode {
  const mayCall = useMayCall();
  const one = { limit: 1 };
  const reads = {
    runs: useRead('listRuns', one, { live: true, enabled: mayCall('listRuns') }),
    tasks: useRead('listSubagentRuns', one, { live: true, enabled: mayCall('listSubagentRuns') }),
    sessions: useRead('listSessions', one, { live: true, enabled: mayCall('listSessions') }),
  };
  const work = reads.runs.data?.runs[0] ?? reads.tasks.data?.runs[0] ?? reads.sessions.data?.sessions[0];
  const isNew = !work && Object.values(reads).every(({ data, isEnabled }) => data || !isEnabled);
  return isNew && <Steps />;
}

function Steps(): ReactNode {
  const mayCall = useMayCall();
  const harnesses = useRead('listHarnesses', {}, { live: true, enabled: mayCall('listHarnesses') }).data
    ?.harnesses;
  const published = harnesses?.find(({ published_version }) => published_version);
  const writes = mayCall('applyHarness');
  return (
    <Card title="First steps">
      <ol className="stack">
        {harnesses && (
          <>
            <Step title="Publish a harness" isDone={!!published}>
              A harness is a workflow of agents' steps, votes and gates.{' '}
              {writes ? (
                <Link href="/builder">Write one from the starter</Link>
              ) : (
                'Ask a builder to publish one'
              )}
              .
            </Step>
            <Step title="Start a run">
              {mayCall('startRun') ? (
                <Link href={published ? `/harnesses/${published.key}` : '/harnesses'}>
                  Open the harness and give it an input
                </Link>
              ) : (
                'An operator gives the harness an input'
              )}
              . Its steps then wait for agents, and its gates for a person.
            </Step>
          </>
        )}
        <Step title="Connect an agent">
          Add <code>synod mcp --toolsets essentials</code> as an MCP server in Claude Code, Codex or another
          client, and ask it to claim work. A runner (<code>synod runner</code>) starts agents by itself.
        </Step>
        {mayCall('runSubagent') && (
          <Step title="Or skip the harness">
            <Link href="/tasks">Hand one task to a coding agent</Link>, or{' '}
            <Link href="/sessions">talk to one</Link>.
          </Step>
        )}
      </ol>
    </Card>
  );
}

function Step({
  title,
  isDone,
  children,
}: {
  title: string;
  isDone?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="row top first-step">
      {isDone ? <StatusMark of="done" /> : <span className="mark step" data-tone="busy" />}
      <div>
        <strong>{title}</strong>
        <p className="muted">{children}</p>
      </div>
    </li>
  );
}
