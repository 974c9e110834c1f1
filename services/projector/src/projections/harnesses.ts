import { type HarnessEvent, type HarnessSummary, harnessStream, isoTime } from '@synod/contracts';
import type { View } from '@synod/eventing';
import type { Projection } from '../projection.ts';

/** Stands for the team of a shared harness, since no index holds a null. */
export const SHARED = '';

export const harnessesView: View<{ state: 'active' | 'archived'; team: string; summary: HarnessSummary }> = {
  name: 'harnesses',
  filters: ['state', 'team'],
  revision: 1,
};

function changeOf(event: HarnessEvent): Partial<HarnessSummary> {
  switch (event.type) {
    case 'HarnessDescribed':
      return { name: event.name, description: event.description };
    case 'HarnessMoved':
      return { team: event.team ?? undefined };
    case 'HarnessArchived':
    case 'HarnessRestored':
      return { archived: event.type === 'HarnessArchived' };
    case 'VersionCreated':
      return { latest_version: event.version };
    case 'VersionPublished':
      return { published_version: event.version, published_version_id: event.version_id };
    case 'VersionRetired':
      return {
        published_version: event.live?.version ?? null,
        published_version_id: event.live?.version_id ?? null,
      };
    case 'HarnessCreated':
    case 'HarnessProtected':
    case 'RoleSet':
    case 'NodeSet':
    case 'PolicySet':
    case 'SchemaSet':
    case 'SectionSet':
    case 'EdgeAdded':
    case 'EdgeRemoved':
      return {};
  }
}

export const harnessProjection: Projection<HarnessSummary | undefined, HarnessEvent> = {
  kind: harnessStream,
  initial: () => undefined,
  evolve(summary, event, { at_ms, actor }) {
    const updated_at = isoTime(at_ms);
    if (event.type !== 'HarnessCreated') return summary && { ...summary, ...changeOf(event), updated_at };
    const { type: _type, ...identity } = event;
    const unpublished = { latest_version: null, published_version: null, published_version_id: null };
    return {
      ...identity,
      archived: false,
      ...unpublished,
      created_by: actor.principal,
      created_at: updated_at,
      updated_at,
    };
  },
  main: harnessesView,
  mainRow(summary) {
    if (!summary) throw new Error('The stream does not start with HarnessCreated.');
    return {
      sort: summary.key,
      body: { state: summary.archived ? 'archived' : 'active', team: summary.team ?? SHARED, summary },
    };
  },
};
