import type { HarnessDocument } from '@synod/harness';

/** A plan goes on the board only once a person has confirmed it, so that node is a gate too. */
const GATES = ['human_gate', 'create_flow_nodes'];

/** Whether a run of this document may have to wait for a person's approval. */
export function isGated({ nodes, roles, policies }: HarnessDocument): boolean {
  const toolPolicies = [policies?.tools, ...Object.values(roles).map(({ tools }) => tools)];
  return (
    Object.values(nodes).some(({ type }) => GATES.includes(type)) ||
    toolPolicies.some((tools) => (tools?.require_approval?.length ?? 0) > 0)
  );
}
