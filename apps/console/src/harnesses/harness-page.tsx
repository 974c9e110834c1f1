import type { VersionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { May } from '../api/caller.tsx';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { Graph } from '../graph/graph.tsx';
import { outlineOf } from '../graph/outline.ts';
import { RunsTable } from '../runs/runs-page.tsx';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { useAddress } from '../ui/address.ts';
import { Select } from '../ui/controls.tsx';
import { Opener } from '../ui/dialog.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Facts, Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Tabs, useChoice } from '../ui/tabs.tsx';
import { Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { ProtectionDialog, publishersOf } from './protection.tsx';
import { Draft, Retire } from './publishing.tsx';
import { StartDialog } from './start-dialog.tsx';
import { Changes } from './version-changes.tsx';
import { VersionStatus, VersionsTable, versionOptions, WaitingDraft } from './versions.tsx';

const TABS = ['runs', 'document', 'changes', 'versions'] as const;

interface Props {
  harness: Answer<'getHarness'>;
  version: VersionSummary;
}

export function HarnessPage({ id }: { id: string }): ReactNode {
  const read = useRead('getHarness', { harness_id: id }, { live: true });
  const named = Number(useAddress().param('version'));
  return (
    <LoadedPage from={read}>
      {(harness) => {
        const wanted = named || (harness.published_version ?? harness.latest_version);
        const version = harness.versions.find((one) => one.version === wanted);
        if (version) return <Harness harness={harness} version={version} />;
        return (
          <Page title={harness.name} trail={[['Harnesses', '/harnesses']]}>
            <Empty
              title={named ? `It has no version ${named}.` : 'It has no version yet.'}
              action={<Link href={`/harnesses/${harness.key}/edit`}>Open the builder</Link>}
            />
          </Page>
        );
      }}
    </LoadedPage>
  );
}

function Harness({ harness, version }: Props): ReactNode {
  const address = useAddress();
  const tab = useChoice('tab', TABS);
  const { version_id, status } = version;
  const content = useRead('getVersion', { version_id }, { live: status === 'draft' });
  const digest = content.data?.version_id === version_id ? content.data.digest : undefined;
  const isInUse = !harness.archived && status === 'published';
  const shelve = useAction(
    harness.archived ? 'restoreHarness' : 'archiveHarness',
    `${harness.archived ? 'restore' : 'archive'} the harness`,
  );
  const actions = (
    <>
      <Select
        label="Version"
        value={String(version.version)}
        options={versionOptions(harness.versions)}
        onChange={(chosen) => address.change({ version: chosen, from: undefined })}
      />
      <Opener label="Protection" needs="protectHarness">
        {(close) => <ProtectionDialog harness={harness} close={close} />}
      </Opener>
      {harness.may_publish && (
        <ActionButton action={shelve} onClick={() => shelve.send({ harness_id: harness.harness_id })}>
          {harness.archived ? 'Restore' : 'Archive'}
        </ActionButton>
      )}
      {harness.may_publish && isInUse && <Retire harness={harness} version={version} />}
      <May as="builder" of={harness}>
        {!harness.archived && (
          <Link href={`/harnesses/${harness.key}/edit?version=${version.version}`} className="button">
            Edit
          </Link>
        )}
      </May>
      {isInUse && (version.live || !harness.protection || harness.may_publish) && (
        <Opener label="Start a run" needs="startRun" kind="primary">
          {(close) => <StartDialog version={version} close={close} />}
        </Opener>
      )}
    </>
  );
  return (
    <Page
      title={harness.name}
      trail={[['Harnesses', '/harnesses']]}
      status={harness.archived ? <Status of="archived" /> : <VersionStatus of={version} />}
      actions={actions}
    >
      {harness.description && <Text>{harness.description}</Text>}
      <Facts
        strip
        of={{
          Key: <code>{harness.key}</code>,
          Team: harness.team,
          'Version by': version.created_by,
          Published: act(version.published_at, version.published_by),
          Retired: act(version.retired_at, version.retired_by),
          'Who may publish': publishersOf(harness.protection),
        }}
      />
      <Refused action={shelve} />
      {version.live && <WaitingDraft harness={harness} />}
      {status === 'draft' && content.data && digest && (
        <Draft key={version_id} harness={harness} version={content.data} digest={digest} />
      )}
      <div className="card">
        <Loaded from={content}>{({ document }) => <Graph outline={outlineOf(document)} />}</Loaded>
      </div>
      <Tabs param="tab" options={TABS} />
      {tab === 'runs' && <RunsTable harness={harness.harness_id} />}
      {tab === 'document' && <Document key={digest} versionId={version_id} />}
      {tab === 'changes' && <Comparison key={digest} harness={harness} version={version} />}
      {tab === 'versions' && <VersionsTable versions={harness.versions} />}
    </Page>
  );
}

function Document({ versionId }: { versionId: string }): ReactNode {
  const exported = useRead('exportHarness', { version_id: versionId });
  return (
    <Loaded from={exported}>
      {({ document }) => <pre className="card padded">{visible(document)}</pre>}
    </Loaded>
  );
}

function act(at: string | null, by: string | null): ReactNode {
  return (
    at && (
      <>
        <When at={at} /> by {visible(by ?? '')}
      </>
    )
  );
}

/** A draft is compared with the live version, and any other with the one that was live when it was begun. */
function Comparison({ harness, version }: Props): ReactNode {
  const address = useAddress();
  const others = harness.versions.filter((other) => other !== version);
  const usual = (version.status === 'draft' && harness.published_version) || version.base_version;
  const wanted = Number(address.param('from') ?? usual);
  const from = others.find((other) => other.version === wanted) ?? others[0];
  if (!from) return <Empty title="There is no other version to compare with." />;
  return (
    <div className="stack tight">
      <div className="row wrap">
        From
        <Select
          label="Compare with"
          value={String(from.version)}
          options={versionOptions(others)}
          onChange={(chosen) => address.change({ from: chosen })}
        />
        to version {version.version}
      </div>
      <Changes from={from} to={version} />
    </div>
  );
}
