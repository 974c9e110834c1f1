import type { RunView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/queries.ts';
import { Artifact } from '../ui/artifact.tsx';
import { Empty, Loaded, Problem } from '../ui/states.tsx';
import { Tabs, useChoice } from '../ui/tabs.tsx';
import { Payload } from '../ui/value.tsx';
import { Changes } from './changes.tsx';
import { Events } from './events.tsx';
import type { Feed } from './feed.ts';
import type { History } from './history.ts';
import { Timeline } from './timeline.tsx';

const TABS = ['timeline', 'input_and_output', 'events', 'artifacts'];

export function RunTabs({ run, feed, history }: { run: RunView; feed: Feed; history: History }): ReactNode {
  const tabs = run.workspace ? [...TABS, 'changes'] : TABS;
  const tab = useChoice('tab', tabs);
  return (
    <div className="card">
      <Tabs param="tab" options={tabs} />
      <Problem error={feed.error} />
      {tab === 'timeline' && <Timeline run={run} history={history} />}
      {tab === 'changes' && <Changes run={run} />}
      {tab === 'events' && <Events events={feed.events} />}
      {tab === 'artifacts' && <Artifacts runId={run.run_id} />}
      {tab === 'input_and_output' && (
        <div className="padded stack">
          <Payload title="Input" of={run.input} />
          {run.status === 'completed' ? (
            <Payload prose title="Output" of={run.output} />
          ) : (
            <p className="muted">A run has an output once it completes.</p>
          )}
        </div>
      )}
    </div>
  );
}

function Artifacts({ runId }: { runId: string }): ReactNode {
  const list = useList('listArtifacts', { run_id: runId }, 'artifacts');
  return (
    <Loaded from={list}>
      {(artifacts) =>
        artifacts.length === 0 ? (
          <Empty title="No artifacts.">The files and links that agents hand in appear here.</Empty>
        ) : (
          <div className="padded stack tight">
            {artifacts.map((artifact) => (
              <Artifact key={artifact.artifact_id} of={artifact} />
            ))}
            {list.loadMore && (
              <button type="button" className="more" onClick={list.loadMore}>
                Show more
              </button>
            )}
          </div>
        )
      }
    </Loaded>
  );
}
