import type { RunView } from '@synod/contracts';
import { type ReactNode, useEffect } from 'react';
import { useRead } from '../api/queries.ts';
import { counted } from '../text/format.ts';
import { DownloadButton, WholePatch } from '../ui/artifact.tsx';
import { Diff } from '../ui/diff.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { DiscardedNotice } from './files.tsx';

export function Changes({ run: { run_id, change_set, status, steps } }: { run: RunView }): ReactNode {
  const read = useRead('getPatch', { run_id });
  const sets = change_set.join();
  useEffect(() => void read.refetch({ cancelRefetch: false }), [sets, status]);
  return (
    <Loaded from={read}>
      {({ patch, truncated, artifact_id, unmerged, warning }) =>
        patch === '' ? (
          <>
            <DiscardedNotice steps={steps} />
            <Empty title="No code has changed so far." />
          </>
        ) : (
          <div className="padded stack tight">
            {warning && <Notice tone="waiting" title={warning} />}
            <DiscardedNotice steps={steps} />
            {unmerged.length > 0 && (
              <Notice
                tone="waiting"
                title={`This lacks ${counted(unmerged.length, 'change set')} of branches that have not joined it yet.`}
              />
            )}
            {truncated && artifact_id ? <WholePatch id={artifact_id} /> : <Diff patch={patch} />}
            {!warning && (
              <p className="muted">
                To take them, run <code>synod runs apply {run_id}</code> in your repository.
              </p>
            )}
            {artifact_id && <DownloadButton id={artifact_id} name={`${run_id}.patch`} />}
          </div>
        )
      }
    </Loaded>
  );
}
