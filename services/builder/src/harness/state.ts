import { type HarnessEvent, harnessStream, jsonBytes, type Protection } from '@synod/contracts';
import type { Aggregate, EventOrigin } from '@synod/eventing';
import type { HarnessDocument, Written } from '@synod/harness';
import { applyEdit, type EditEvent } from './edits.ts';
import { isGated } from './gates.ts';

interface Act {
  by: string;
  at_ms: number;
}

export interface Version extends Written {
  version_id: string;
  version: number;
  base_version: number;
  created_by: string;
  created_at_ms: number;
  /** Null for a draft. */
  published: Act | null;
  /** Set if whoever published it had the role `approver`. */
  by_approver?: boolean;
  retired: Act | null;
  /** The last edit by someone who is no publisher, and whether any such edit found the draft gated. */
  outsideEdit?: { by: string; wasGated: boolean };
}

export interface Definition {
  harness_id: string;
  key: string;
  name: string;
  description: string | null;
  /** Without one, it is shared. */
  team?: string;
  archived: boolean;
  /** Version n is at index n - 1. */
  versions: readonly Version[];
  /** The numbers of the published versions that are not retired, in the order of publishing. The last is live. */
  startable: readonly number[];
  /** Null until it is first protected. */
  protection: Protection | null;
  created_by: string;
  created_at_ms: number;
  updated_at_ms: number;
}

/** It is replaced and never changed, so readers may keep it. */
export interface HarnessState {
  streamKey: string;
  harness?: Definition;
  bytes: number;
}

function withVersion(
  harness: Definition,
  number: number,
  change: (version: Version) => Partial<Version>,
): Definition {
  const versions = harness.versions.map((one) => (one.version === number ? { ...one, ...change(one) } : one));
  return { ...harness, versions };
}

function edited(draft: Version, edit: EditEvent, by: string): Partial<Version> {
  const { document, original = document, outsideEdit } = draft;
  return {
    document: applyEdit(document, edit),
    original,
    outsideEdit: edit.by_publisher
      ? outsideEdit
      : { by, wasGated: outsideEdit?.wasGated || isGated(document) },
  };
}

function evolveHarness(
  before: Definition | undefined,
  event: HarnessEvent,
  { actor, at_ms }: EventOrigin,
): Definition {
  const created = { created_by: actor.principal, created_at_ms: at_ms };
  const act = { by: actor.principal, at_ms };
  if (event.type === 'HarnessCreated') {
    const { type: _type, ...identity } = event;
    const empty = { archived: false, versions: [], startable: [], protection: null };
    return { ...identity, ...created, ...empty, updated_at_ms: at_ms };
  }
  if (!before) throw new Error(`A harness stream starts with ${event.type}.`);
  const harness = { ...before, updated_at_ms: at_ms };
  switch (event.type) {
    case 'HarnessDescribed':
      return { ...harness, name: event.name, description: event.description };
    case 'HarnessMoved':
      return { ...harness, team: event.team ?? undefined };
    case 'HarnessArchived':
      return { ...harness, archived: true };
    case 'HarnessRestored':
      return { ...harness, archived: false };
    case 'HarnessProtected':
      return { ...harness, protection: { publishers: event.publishers } };
    case 'VersionCreated': {
      const { version_id, version, source, base_version = harness.startable.at(-1) ?? 0 } = event;
      const document = event.document as HarnessDocument;
      const draft = {
        version_id,
        version,
        document,
        source,
        base_version,
        ...created,
        published: null,
        retired: null,
      };
      return { ...harness, versions: [...harness.versions, draft] };
    }
    case 'VersionPublished': {
      // A gate whose publisher's roles were not recorded is taken for an approver's, since that is the safe mistake.
      const { document } = harness.versions[event.version - 1] as Version;
      const isPresumed = event.by_approver === undefined && isGated(document);
      return {
        ...withVersion(harness, event.version, () => ({ published: act, by_approver: event.by_approver })),
        startable: [...harness.startable, event.version],
        protection: harness.protection ?? (isPresumed ? { publishers: null } : null),
      };
    }
    case 'VersionRetired':
      return {
        ...withVersion(harness, event.version, () => ({ retired: act })),
        startable: harness.startable.filter((number) => number !== event.version),
      };
    default:
      return withVersion(harness, event.version, (draft) => edited(draft, event, actor.principal));
  }
}

export const harnessAggregate: Aggregate<HarnessState, HarnessEvent> = {
  kind: harnessStream,
  initial: ({ key }) => ({ streamKey: key, bytes: 1 }),
  evolve: (state, event, origin) => ({
    streamKey: state.streamKey,
    harness: evolveHarness(state.harness, event, origin),
    bytes: state.bytes + jsonBytes(event),
  }),
  weigh: ({ bytes }) => bytes,
};
