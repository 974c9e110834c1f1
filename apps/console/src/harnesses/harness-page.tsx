import type { VersionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { May } from '../auth/identity.tsx';
import { Graph } from '../graph/graph.tsx';
import { outlineOf } from '../graph/outline.ts';
import { RunsTable } from '../runs/runs-page.tsx';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { useAddress } from '../ui/address.ts';
import { Opener } from '../ui/dialog.tsx';
import { Select } from '../ui/form.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Facts, Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Tabs, useChoice } from '../ui/tabs.tsx';
import { Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { StartDialog } from './start-dialog.tsx';
import { VersionChanges, versionOptions } from './version-changes.tsx';

const TABS = ['runs', 'document', 'changes'] as const;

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
  const publish = useAction('publishVersion', 'publish the version');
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
      <May as="builder">
        <ActionButton action={shelve} onClick={() => shelve.send({ harness_id: harness.harness_id })}>
          {harness.archived ? 'Restore' : 'Archive'}
        </ActionButton>
        {!harness.archived && (
          <Link href={`/harnesses/${harness.key}/edit?version=${version.version}`} className="button">
            Edit
          </Link>
        )}
        {!harness.archived && status === 'draft' && (
          <ActionButton
            key={version_id}
            action={publish}
            kind="primary"
            onClick={() => publish.send({ version_id })}
          >
            Publish
          </ActionButton>
        )}
      </May>
      {!harness.archived && status === 'published' && (
        <Opener label="Start a run" needs="startRun" className="button primary">
          {(close) => content.data && <StartDialog version={content.data} close={close} />}
        </Opener>
      )}
    </>
  );
  return (
    <Page
      title={harness.name}
      trail={[['Harnesses', '/harnesses']]}
      status={<Status of={harness.archived ? 'archived' : status} />}
      actions={actions}
    >
      {harness.description && <Text>{harness.description}</Text>}
      <Facts
        strip
        of={{
          Key: <code>{harness.key}</code>,
          'Version by': version.created_by,
          Published: version.published_at && <When at={version.published_at} />,
        }}
      />
      <Refused action={publish} />
      <Refused action={shelve} />
      <div className="card">
        <Loaded from={content}>{({ document }) => <Graph outline={outlineOf(document)} />}</Loaded>
      </div>
      <Tabs param="tab" options={TABS} />
      {tab === 'runs' && <RunsTable harness={harness.harness_id} />}
      {tab === 'document' && <Document versionId={version_id} />}
      {tab === 'changes' && <VersionChanges versions={harness.versions} to={version} />}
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
