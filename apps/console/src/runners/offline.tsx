import type { OfflineRunner } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { shortId, taskName } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Card, Facts, Section } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';

/** Its tasks and sessions say what it held, since a runner that is killed cannot. */
function useHeld({ name, last_seen_at }: OfflineRunner): { href: string; title: string; status: string }[] {
  const live = { live: true };
  const running = useRead('listSubagentRuns', { status: 'RUNNING', limit: 200 }, live).data?.runs ?? [];
  const interrupted =
    useRead('listSubagentRuns', { status: 'INTERRUPTED', limit: 200 }, live).data?.runs ?? [];
  const sessions = useRead('listSessions', { limit: 200 }, live).data?.sessions ?? [];
  const tasks = new Map([...running, ...interrupted].map((task) => [task.run_id, task]));
  return [
    ...[...tasks.values()]
      .filter(({ runner, ended_at }) => runner === name && (ended_at ?? last_seen_at) >= last_seen_at)
      .map((task) => ({ href: `/tasks/${task.run_id}`, title: taskName(task), status: task.status })),
    ...sessions
      .filter(
        ({ runner, close_reason }) => runner === name && (close_reason ?? 'runner_lost') === 'runner_lost',
      )
      .map(({ session, title, state }) => ({
        href: `/sessions/${session}`,
        title: title ?? `Session ${shortId(session)}`,
        status: state,
      })),
  ];
}

export function Offline({ runner }: { runner: OfflineRunner }): ReactNode {
  const held = useHeld(runner);
  return (
    <Card title={runner.name} aside={<Status of="offline" />}>
      <p className="muted">
        It went silent without signing off. Any steps of runs that it held are offered to other runners.
      </p>
      <Facts
        strip
        of={{
          Agents: runner.executors.join(', ') || 'None',
          Projects: runner.projects.map(({ name }) => name).join(', '),
          Version: runner.version,
          'Last seen': <When at={runner.last_seen_at} />,
        }}
      />
      {held.length > 0 && (
        <Section title="It held">
          {held.map(({ href, title, status }) => (
            <div key={href} className="row">
              <Link href={href}>{visible(title)}</Link>
              <Status of={status} />
            </div>
          ))}
        </Section>
      )}
    </Card>
  );
}
