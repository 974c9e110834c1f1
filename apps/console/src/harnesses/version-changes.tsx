import type { Json, VersionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';
import { TextDiff } from '../ui/diff.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Some } from '../ui/text.tsx';

interface Pair {
  from: VersionSummary;
  to: VersionSummary;
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

/** Differences in meaning come part by part, so that no anchor or layout can hide one. */
export function Changes({ from, to }: Pair): ReactNode {
  const diff = useRead('diffVersions', { from_version_id: from.version_id, to_version_id: to.version_id });
  return (
    <Loaded from={diff}>
      {({ changes }) =>
        changes.length === 0 ? (
          <TextChanges from={from} to={to} />
        ) : (
          <Some of={changes}>
            {({ change, path, before, after }) => (
              <TextDiff key={`${change} ${path}`} name={path} before={textOf(before)} after={textOf(after)} />
            )}
          </Some>
        )
      }
    </Loaded>
  );
}

function TextChanges({ from, to }: Pair): ReactNode {
  const older = useRead('exportHarness', { version_id: from.version_id });
  const newer = useRead('exportHarness', { version_id: to.version_id });
  return (
    <Loaded from={older}>
      {({ document: before }) => (
        <Loaded from={newer}>
          {({ document: after }) =>
            before === after ? (
              <Empty title="The two are the same." />
            ) : (
              <TextDiff name="Comments and layout only" before={before} after={after} />
            )
          }
        </Loaded>
      )}
    </Loaded>
  );
}
