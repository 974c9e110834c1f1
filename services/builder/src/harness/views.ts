import {
  type Caller,
  type HarnessSummary,
  type HarnessView,
  isoTime,
  type VersionRef,
  type VersionSummary,
} from '@synod/contracts';
import { type Found, liveVersion } from './lookup.ts';
import { mayPublish, protectionOf } from './protection.ts';
import type { Definition } from './state.ts';

export function summariseHarness(harness: Definition): HarnessSummary {
  return {
    harness_id: harness.harness_id,
    key: harness.key,
    name: harness.name,
    description: harness.description,
    team: harness.team,
    archived: harness.archived,
    latest_version: harness.versions.at(-1)?.version ?? null,
    published_version: liveVersion(harness)?.version ?? null,
    published_version_id: liveVersion(harness)?.version_id ?? null,
    created_by: harness.created_by,
    created_at: isoTime(harness.created_at_ms),
    updated_at: isoTime(harness.updated_at_ms),
  };
}

export function referTo({ harness, version }: Found): VersionRef {
  return {
    harness_id: harness.harness_id,
    version_id: version.version_id,
    version: version.version,
    status: version.retired ? 'retired' : version.published ? 'published' : 'draft',
  };
}

export function summariseVersion(found: Found): VersionSummary {
  const { created_by, created_at_ms, base_version, outsideEdit, published, retired } = found.version;
  return {
    ...referTo(found),
    live: found.version === liveVersion(found.harness),
    base_version,
    created_by,
    created_at: isoTime(created_at_ms),
    edited_by: outsideEdit?.by ?? null,
    published_by: published?.by ?? null,
    published_at: published && isoTime(published.at_ms),
    retired_by: retired?.by ?? null,
    retired_at: retired && isoTime(retired.at_ms),
  };
}

export function viewHarness(harness: Definition, caller: Caller): HarnessView {
  return {
    ...summariseHarness(harness),
    protection: protectionOf(harness),
    may_publish: mayPublish(harness, caller),
    input_schema: (liveVersion(harness) ?? harness.versions.at(-1))?.document.input_schema ?? null,
    versions: harness.versions.map((version) => summariseVersion({ harness, version })),
  };
}
