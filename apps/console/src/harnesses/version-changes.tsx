import type { Json, VersionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';
import { useAddress } from '../ui/address.ts';
import { TextDiff } from '../ui/diff.tsx';
import { Select } from '../ui/form.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Some } from '../ui/text.tsx';

export function versionOptions(versions: VersionSummary[]): [string, string][] {
  return versions
    .toReversed()
    .map(({ version, status }) => [
      String(version),
      `Version ${version}${status === 'draft' ? ' (draft)' : ''}`,
    ]);
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

export function VersionChanges({
  versions,
  to,
}: {
  versions: VersionSummary[];
  to: VersionSummary;
}): ReactNode {
  const address = useAddress();
  const others = versions.filter((other) => other !== to);
  const wanted = Number(address.param('from') ?? to.version - 1);
  const from = others.find(({ version }) => version === wanted) ?? others[0];
  const diff = useRead(
    'diffVersions',
    { from_version_id: from?.version_id ?? '', to_version_id: to.version_id },
    { enabled: !!from },
  );
  if (!from) return <Empty title="There is no other version to compare with." />;
  return (
    <div className="stack tight">
      <div className="row">
        From
        <Select
          label="Compare with"
          value={String(from.version)}
          options={versionOptions(others)}
          onChange={(chosen) => address.change({ from: chosen })}
        />
        to version {to.version}
      </div>
      <Loaded from={diff}>
        {({ changes }) =>
          changes.length === 0 ? (
            <Empty title="The two are the same." />
          ) : (
            <Some of={changes}>
              {({ change, path, before, after }) => (
                <TextDiff
                  key={`${change} ${path}`}
                  name={path}
                  before={textOf(before)}
                  after={textOf(after)}
                />
              )}
            </Some>
          )
        }
      </Loaded>
    </div>
  );
}
