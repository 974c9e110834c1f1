import { Refusal } from '@synod/contracts';
import { noSuchHarness, noSuchVersion, type VersionQuery } from '../address.ts';
import type { Definition, HarnessState, Version } from './state.ts';

export interface Found {
  harness: Definition;
  version: Version;
}

export function findHarness({ harness }: HarnessState, askedFor: string): Definition {
  if (!harness) throw noSuchHarness(askedFor);
  return harness;
}

export function findVersion({ harness }: HarnessState, versionId: string): Found {
  const version = harness?.versions.findLast(({ version_id }) => version_id === versionId);
  if (!harness || !version) throw noSuchVersion(versionId);
  return { harness, version };
}

/** The number of the version that new runs start from, or 0 when there is none. */
export function liveNumber(harness: Definition | undefined): number {
  return harness?.startable.at(-1) ?? 0;
}

export function liveVersion(harness: Definition): Version | undefined {
  return harness.versions[liveNumber(harness) - 1];
}

/** The named version, or else the harness's live one, or else its newest. */
export function queryVersion(state: HarnessState, { harness_id = '', version_id }: VersionQuery): Found {
  if (version_id !== undefined) return findVersion(state, version_id);
  const harness = findHarness(state, harness_id);
  const version = liveVersion(harness) ?? harness.versions.at(-1);
  if (version) return { harness, version };
  throw new Refusal(
    'not_found',
    `The harness "${harness.key}" has no version.`,
    'Call harness.create_version.',
  );
}

export function refuseIfArchived({ archived, key }: Definition): void {
  if (!archived) return;
  throw new Refusal(
    'state.conflict',
    `The harness "${key}" is archived.`,
    'Call harness.restore to use it again.',
  );
}
