import { notFound, Refusal } from '@synod/contracts';
import { streamKeyOf } from '@synod/eventing';

const HARNESS_ID = /^harness_([0-9a-f]{24})$/;
const VERSION_ID = /^version_([0-9a-f]{24})_[1-9]\d*$/;

export function harnessIdOf(streamKey: string): string {
  return `harness_${streamKey}`;
}

export function versionIdOf(streamKey: string, version: number): string {
  return `version_${streamKey}_${version}`;
}

/** A harness's stream follows from its key, so one key cannot be taken twice, and no view is needed to find it. */
export function streamOfHarness(org: string, idOrKey: string): string {
  return HARNESS_ID.exec(idOrKey)?.[1] ?? streamKeyOf(org, idOrKey);
}

export function streamOfVersion(versionId: string): string {
  const key = VERSION_ID.exec(versionId)?.[1];
  if (key === undefined) throw noSuchVersion(versionId);
  return key;
}

/** Names a version, or a harness that stands for its usual version. */
export interface VersionQuery {
  harness_id?: string;
  version_id?: string;
  /** A number among the versions of `harness_id`. */
  version?: number;
}

export function streamOfQuery(org: string, { harness_id, version_id }: VersionQuery): string {
  const ofHarness = harness_id === undefined ? undefined : streamOfHarness(org, harness_id);
  const ofVersion = version_id === undefined ? undefined : streamOfVersion(version_id);
  const key = ofVersion ?? ofHarness;
  if (key === undefined) {
    throw new Refusal('input.invalid', 'Neither harness_id nor version_id is given.', 'Give one of the two.');
  }
  if (ofHarness !== undefined && ofHarness !== key) {
    throw new Refusal(
      'input.invalid',
      'version_id is not a version of harness_id.',
      'Give only one of the two.',
    );
  }
  return key;
}

export function noSuchHarness(idOrKey: string): Refusal {
  return notFound('harness', idOrKey, 'harness.list shows the harnesses, and harness.apply makes one.');
}

export function noSuchVersion(versionId: string): Refusal {
  return notFound('version', versionId, "harness.get lists a harness's versions with their version_id.");
}
