import { type HarnessView, hasRole, teamsWith } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useCaller } from '../api/caller.tsx';
import { useRead } from '../api/queries.ts';
import { useAddress } from '../ui/address.ts';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Loaded, Loading } from '../ui/states.tsx';
import { Builder } from './builder.tsx';
import { starterOf } from './starter.ts';

export function BuilderPage({ harnessId }: { harnessId?: string }): ReactNode {
  const harness = useRead('getHarness', { harness_id: harnessId ?? '' }, { enabled: !!harnessId });
  const named = Number(useAddress().param('version'));
  const caller = useCaller();
  if (!caller) return <Loading />;
  const [team] = hasRole(caller, 'builder') ? [] : teamsWith(caller, ['builder']);
  if (!harnessId) return <Builder opened={{ base_version: 0, text: starterOf('my-harness', team) }} />;
  if (!harness.isFetchedAfterMount) return <Loading />;
  return (
    <LoadedPage from={harness}>
      {(found) => <VersionBuilder key={`${found.key} ${named}`} harness={found} named={named} />}
    </LoadedPage>
  );
}

function VersionBuilder({ harness, named }: { harness: HarnessView; named: number }): ReactNode {
  const { key, versions, published_version } = harness;
  // It is chosen once, so that another editor's save does not take the text away.
  const [chosen] = useState(versions[(named || published_version || 0) - 1] ?? versions.at(-1));
  const exported = useRead('exportHarness', { version_id: chosen?.version_id }, { enabled: !!chosen });
  if (!chosen)
    return <Builder harness={harness} opened={{ base_version: 0, text: starterOf(key, harness.team) }} />;
  // A draft may have changed since it was last read, and editing an old copy would undo that.
  if (!exported.isFetchedAfterMount) return <Loading />;
  const version = { key, number: chosen.version };
  const base_version = chosen.status === 'draft' ? chosen.base_version : chosen.version;
  return (
    <Loaded from={exported}>
      {({ document }) => <Builder harness={harness} opened={{ version, base_version, text: document }} />}
    </Loaded>
  );
}
