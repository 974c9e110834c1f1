import type { RunnerStatus } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { Meter } from '../ui/meter.tsx';
import { Card, Facts, Page, Section } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Fold, Some, Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { Offline } from './offline.tsx';

/** Runners come and go without events, so this page goes by the clock. */
const REFRESH_MS = 3000;

export function RunnersPage(): ReactNode {
  const status = useRead('getServerStatus', {}, { live: true, everyMs: REFRESH_MS });
  return (
    <Page title="Runners">
      <Loaded from={status}>
        {({ runners, offline_runners, services, version, backing, data_dir }) => (
          <div className="split">
            <div className="stack">
              {runners.map((runner) => (
                <Runner key={runner.runner_id} runner={runner} />
              ))}
              {offline_runners.map((runner) => (
                <Offline key={runner.runner_id} runner={runner} />
              ))}
              {runners.length === 0 && (
                <div className="card">
                  <Empty title="No runner is connected.">
                    A runner executes coding agents. Start one with <code>synod runner</code>.
                  </Empty>
                </div>
              )}
            </div>
            <Card title="Server">
              <Facts of={{ Version: version, Backing: backing, Data: data_dir }} />
              <Section title="Services">
                <Facts
                  of={Object.fromEntries(
                    services.map(({ name, live }) => [
                      name,
                      <Status key={name} of={live ? 'online' : 'offline'} />,
                    ]),
                  )}
                />
              </Section>
            </Card>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Runner({ runner }: { runner: RunnerStatus }): ReactNode {
  const { slots, missing_executors: missing } = runner;
  return (
    <Card title={runner.name} aside={<Status of={runner.responding ? 'online' : 'offline'} />}>
      {runner.config_file_changed_since_start && (
        <Notice tone="waiting" title="Its config file has changed. Restart it to load the change." />
      )}
      {runner.sandbox_problem && (
        <Notice tone="bad" title="It takes no work, as it cannot confine agents.">
          <Text>{runner.sandbox_problem}</Text>
        </Notice>
      )}
      <Facts
        strip
        of={{
          Agents: runner.executors.join(', ') || 'None',
          Projects: runner.projects
            .map(({ name, sandbox }) => (sandbox === runner.sandbox ? name : `${name} (${sandbox})`))
            .join(', '),
          Folders: runner.allowed_workspaces.join(', '),
          Capabilities: runner.capabilities.join(', '),
          Sandbox: words(runner.sandbox),
          Version: runner.version,
          'Last seen': <When at={runner.last_seen_at} />,
        }}
      />
      {slots && (
        <div className="measure">
          <span className="muted">Slots in use</span>
          <span>
            {slots.busy} of {slots.total}
          </span>
          <Meter share={slots.busy / slots.total} tone="busy" />
        </div>
      )}
      <Jobs title="Holding" ids={runner.jobs ?? []} />
      <Jobs title="Sessions" ids={runner.sessions ?? []} />
      <Jobs title="Queued for it" ids={runner.queue} />
      {missing.length > 0 && (
        <Fold summary={`Agents that it cannot run (${missing.length})`}>
          <Text code>{missing.map(({ name, problem }) => `${name}: ${problem}`).join('\n')}</Text>
        </Fold>
      )}
    </Card>
  );
}

function Jobs({ title, ids }: { title: string; ids: string[] }): ReactNode {
  if (ids.length === 0) return null;
  return (
    <Section title={title}>
      <Some of={ids} atFirst={10}>
        {(id) => (
          <code key={id}>
            {/^(task|session)_/.test(id) ? <Link href={`/${id.split('_')[0]}s/${id}`}>{id}</Link> : id}
          </code>
        )}
      </Some>
    </Section>
  );
}
