import {
  type Caller,
  canonicalJson,
  type HarnessEvent,
  type JsonObject,
  notFound,
  Refusal,
} from '@synod/contracts';
import {
  type EdgeDocument,
  edgeIdentity,
  type HarnessDocument,
  normaliseNode,
  normalisePolicy,
  normaliseRole,
  suggest,
  validateDraft,
} from '@synod/harness';
import { acceptDraft } from './acceptance.ts';
import { applyEdit, type Edit } from './edits.ts';
import { findVersion, refuseIfArchived } from './lookup.ts';
import { isPublisher } from './protection.ts';
import type { HarnessState } from './state.ts';

/** What a caller wants done to a draft. It throws a `Refusal` when the draft lacks what it names. */
export type Change = (draft: HarnessDocument) => Edit[];

/** Refuses a change that would leave any part malformed. The draft as a whole may stay incomplete. */
export function decideChange(
  state: HarnessState,
  versionId: string,
  change: Change,
  caller: Caller,
): HarnessEvent[] {
  const { harness, version } = findVersion(state, versionId);
  if (version.published) {
    throw new Refusal(
      'version.immutable',
      `Version ${version.version} of "${harness.key}" is published, and cannot be edited.`,
      'Call harness.create_version with it as from_version_id, and edit that draft.',
    );
  }
  refuseIfArchived(harness);
  const edits = change(version.document);
  const edited = edits.reduce(applyEdit, version.document);
  acceptDraft(validateDraft(edited));
  if (canonicalJson(edited) === canonicalJson(version.document)) return [];
  const by_publisher = isPublisher(harness, caller);
  return edits.map((edit) => ({
    ...edit,
    version_id: version.version_id,
    version: version.version,
    by_publisher,
  }));
}

/** Roles and nodes are both maps by key, and are edited alike. */
interface Section {
  noun: string;
  updateOperation: string;
  of(draft: HarnessDocument): Record<string, JsonObject>;
  set(key: string, part: JsonObject): Edit;
  remove(key: string, draft: HarnessDocument): Edit[];
}

export const roles: Section = {
  noun: 'role',
  updateOperation: 'harness.update_role',
  of: (draft) => draft.roles,
  set: (key, role) => ({ type: 'RoleSet', key, role: normaliseRole(role) as JsonObject }),
  remove: (key) => [{ type: 'RoleSet', key, role: null }],
};

export const nodes: Section = {
  noun: 'node',
  updateOperation: 'harness.update_workflow_node',
  of: (draft) => draft.nodes,
  set: (key, node) => ({ type: 'NodeSet', key, node: normaliseNode(node) as JsonObject }),
  remove: (key, { edges }) => [
    ...edges.filter(({ from, to }) => from === key || to === key).map(edgeRemoved),
    { type: 'NodeSet', key, node: null },
  ],
};

function existing(section: Section, draft: HarnessDocument, key: string): JsonObject {
  const parts = section.of(draft);
  if (!Object.hasOwn(parts, key)) throw notFound(section.noun, key, suggest(key, Object.keys(parts)));
  return parts[key] as JsonObject;
}

export function add(section: Section, key: string, part: JsonObject): Change {
  return (draft) => {
    if (!Object.hasOwn(section.of(draft), key)) return [section.set(key, part)];
    throw new Refusal(
      'state.conflict',
      `The draft already has a ${section.noun} "${key}".`,
      `Choose another key, or call ${section.updateOperation}.`,
    );
  };
}

export function update(section: Section, key: string, fields: JsonObject, unset: string[] = []): Change {
  return (draft) => {
    const kept = Object.entries(existing(section, draft, key)).filter(([field]) => !unset.includes(field));
    return [section.set(key, { ...Object.fromEntries(kept), ...fields })];
  };
}

export function remove(section: Section, key: string): Change {
  return (draft) => {
    existing(section, draft, key);
    return section.remove(key, draft);
  };
}

function edgeRemoved(edge: EdgeDocument): Edit {
  return { type: 'EdgeRemoved', edge };
}

function edgesLike(edge: EdgeDocument, draft: HarnessDocument): EdgeDocument[] {
  const identity = edgeIdentity(edge, draft);
  return draft.edges.filter((other) => edgeIdentity(other, draft) === identity);
}

export function connect(edge: EdgeDocument): Change {
  return (draft) => (edgesLike(edge, draft).length > 0 ? [] : [{ type: 'EdgeAdded', edge }]);
}

export function disconnect(edge: EdgeDocument): Change {
  return (draft) => {
    const between = draft.edges.filter(({ from, to }) => from === edge.from && to === edge.to);
    const meant = edge.on === undefined && between.length === 1 ? between : edgesLike(edge, draft);
    if (meant.length > 0) return meant.map(edgeRemoved);
    const hint =
      between.length > 0
        ? `Name one of these: ${JSON.stringify(between)}.`
        : 'harness.get_version lists the edges.';
    throw new Refusal('not_found', `There is no edge ${JSON.stringify(edge)}.`, hint);
  };
}

function unlessEmpty(map: JsonObject): JsonObject | null {
  return Object.keys(map).length > 0 ? map : null;
}

export function replacePolicy(category: string, policy: JsonObject): Change {
  return () => [
    { type: 'PolicySet', category, policy: unlessEmpty(normalisePolicy(policy, category) as JsonObject) },
  ];
}

export function replaceSchema(of: 'input' | 'output', schema: JsonObject): Change {
  return () => [{ type: 'SchemaSet', of, schema: unlessEmpty(schema) }];
}

export function replaceSection(section: 'concurrency' | 'labels', value: JsonObject): Change {
  return () => [{ type: 'SectionSet', section, value: unlessEmpty(value) }];
}
