import type { HarnessView, VersionSummary } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Card } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Changes } from './version-changes.tsx';
import { isStale } from './versions.tsx';

interface Props {
  harness: HarnessView;
  version: VersionSummary;
}

/** Publishes the draft as it was read. Its author may not know of another's edit, so that is pointed out. Give it the draft's id as its `key`. */
export function Draft({ harness, version, digest }: Props & { digest: string }): ReactNode {
  const [read, setRead] = useState(version.edited_by ? undefined : digest);
  const publish = useAction('publishVersion', 'publish the version');
  const { version_id, base_version, created_by } = version;
  const [base, live] = [base_version, harness.published_version ?? 0].map(
    (number) => harness.versions[number - 1],
  );
  const send = (): unknown => publish.send({ version_id, digest: read, base_version: live?.version ?? 0 });

  function offer(): ReactNode {
    if (harness.archived || !harness.may_publish || read !== digest) return null;
    if (!isStale(harness, version))
      return (
        <ActionButton action={publish} kind="primary" onClick={send}>
          Publish
        </ActionButton>
      );
    return (
      <Confirm
        key={live?.version}
        label="Publish anyway"
        title="Publish this older draft?"
        verb="Publish"
        action={publish}
        onConfirm={send}
      >
        <p>What has changed since it was begun is undone, unless the draft has the same changes.</p>
      </Confirm>
    );
  }

  return (
    <Card title="Draft" aside={offer()}>
      <p>
        {visible(created_by)} began it{base && ` from version ${base.version}`}. No run can start from it
        until it is published
        {harness.protection && !harness.may_publish && " by one of the harness's publishers"}.
      </p>
      <Refused action={publish} />
      {read !== digest && (
        <Notice
          tone="waiting"
          title={read ? 'It was edited while you had it open.' : `${version.edited_by} has edited it.`}
          action={
            <ActionButton key={digest} onClick={() => setRead(digest)}>
              I have read it
            </ActionButton>
          }
        />
      )}
      {isStale(harness, version) && live && (
        <>
          <Notice
            tone="waiting"
            title={`Version ${live.version} by ${live.published_by} has become live since.`}
          >
            {base
              ? 'Publishing the draft would undo these changes of it.'
              : 'Publishing the draft would change this.'}
          </Notice>
          {base ? <Changes from={base} to={live} /> : <Changes key={digest} from={live} to={version} />}
        </>
      )}
    </Card>
  );
}

export function Retire({ harness: { versions, published_version }, version }: Props): ReactNode {
  const retire = useAction('retireVersion', 'retire the version');
  const next = versions
    .filter((other) => other.status === 'published' && other !== version)
    .sort((a, b) => Date.parse(a.published_at ?? '') - Date.parse(b.published_at ?? ''))
    .at(-1);
  return (
    <Confirm
      key={`${version.version} ${published_version}`}
      label="Retire"
      title={`Retire version ${version.version}?`}
      verb="Retire"
      action={retire}
      onConfirm={() => retire.send({ version_id: version.version_id, base_version: published_version ?? 0 })}
    >
      <p>No run can start from it ever again. Runs under way go on.</p>
      {version.live && (
        <p>
          {next
            ? `Version ${next.version} becomes live.`
            : 'No other version is published, so the harness cannot be started.'}
        </p>
      )}
    </Confirm>
  );
}
