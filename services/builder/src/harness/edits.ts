import type { HarnessEvent, JsonObject } from '@synod/contracts';
import type { HarnessDocument } from '@synod/harness';

export type EditEvent = Extract<HarnessEvent, { type: `${string}Set` | `Edge${string}` }>;

type WithoutVersion<Event> = Event extends unknown
  ? Omit<Event, 'version' | 'version_id' | 'by_publisher'>
  : never;
export type Edit = WithoutVersion<EditEvent>;

/** A copy with one entry set, or removed by null. Its shape is for validation to judge. */
function withEntry<Parts extends object>(parts: Parts, key: string, part: JsonObject | null): Parts {
  if (part !== null) return { ...parts, [key]: part };
  return Object.fromEntries(Object.entries(parts).filter(([other]) => other !== key)) as Parts;
}

/** Makes a new document, as the old one may be another version's too. */
export function applyEdit(document: HarnessDocument, edit: Edit): HarnessDocument {
  switch (edit.type) {
    case 'RoleSet':
      return { ...document, roles: withEntry(document.roles, edit.key, edit.role) };
    case 'NodeSet':
      return { ...document, nodes: withEntry(document.nodes, edit.key, edit.node) };
    case 'PolicySet': {
      const policies = withEntry<JsonObject>(document.policies ?? {}, edit.category, edit.policy);
      return withEntry(document, 'policies', Object.keys(policies).length > 0 ? policies : null);
    }
    case 'SchemaSet':
      return withEntry(document, `${edit.of}_schema`, edit.schema);
    case 'SectionSet':
      return withEntry(document, edit.section, edit.value);
    case 'EdgeAdded':
      return { ...document, edges: [...document.edges, edit.edge] };
    case 'EdgeRemoved': {
      const { from, to, on } = edit.edge;
      const edges = document.edges.filter((edge) => edge.from !== from || edge.to !== to || edge.on !== on);
      return { ...document, edges };
    }
  }
}
