import { z } from 'zod';
import { matchesPattern } from './patterns.ts';
import type { Remit } from './remit.ts';
import { meets } from './runners/projects.ts';

/** An agent is a principal together with the id that it chose, so a fleet can share a token. */
export const agent = z.object({ principal: z.string(), agent_id: z.string() });
export type Agent = z.infer<typeof agent>;

/** What a work item asks of whoever claims it. */
export const requirements = z.object({
  role: z.string(),
  capabilities: z.array(z.string()),
  /** Patterns, one of which the claimer's model must match. */
  models: z.array(z.string()).optional(),
  /** Set for work that runners do. With `only`, it has no agent; with that or `confined`, nobody else may do it. */
  runner: z
    .object({
      needs: z.array(z.string()),
      only: z.boolean(),
      confined: z.boolean().optional(),
      model: z.string().optional(),
    })
    .optional(),
  distinct_by: z.enum(['agent', 'principal']),
  /** Those whose own work this item judges. */
  excluded: z.array(agent),
});
export type Requirements = z.infer<typeof requirements>;

export interface Claimer extends Agent {
  role?: string;
  /** A harness's id or key. */
  harness?: string;
  capabilities: string[];
  model?: string;
  /** It asks for one item by its id. */
  names_item?: boolean;
  runner?: { name: string; offers: string[] };
  remit?: Remit;
}

export function isSameAgent(a: Agent, b: Agent, by: Requirements['distinct_by']): boolean {
  return a.principal === b.principal && (by === 'principal' || a.agent_id === b.agent_id);
}

export interface HarnessNames {
  harness_id: string;
  harness_key: string;
}

/** `wanted` is an id or a key. Left out, any harness will do. */
export function isOfHarness(wanted: string | undefined, names: Partial<HarnessNames>): boolean {
  return wanted === undefined || wanted === names.harness_key || wanted === names.harness_id;
}

/** Runners take only their own work, and an outside agent gets that only by asking for it. */
export function wantsRole(
  claimer: Pick<Claimer, 'role' | 'names_item' | 'runner'>,
  needs: Requirements,
): boolean {
  if (claimer.runner) return needs.runner !== undefined;
  if (needs.runner?.only || needs.runner?.confined) return false;
  return claimer.role === undefined
    ? !needs.runner || claimer.names_item === true
    : claimer.role === needs.role;
}

export function isEquipped({ capabilities, runner, ...claimer }: Claimer, needs: Requirements): boolean {
  const model = runner ? needs.runner?.model : claimer.model;
  const hasModel = needs.models?.some((pattern) => model !== undefined && matchesPattern(pattern, model));
  const hasOffers = runner && needs.runner?.needs.every((need) => meets(runner.offers, need));
  return hasCapabilities(capabilities, needs) && hasModel !== false && hasOffers !== false;
}

export function isExcluded(claimer: Agent, needs: Requirements): boolean {
  return needs.excluded.some((other) => isSameAgent(other, claimer, needs.distinct_by));
}

/** The one rule by which the lease manager proposes and the orchestrator decides. */
export function mayClaim(claimer: Claimer, needs: Requirements): boolean {
  return wantsRole(claimer, needs) && isEquipped(claimer, needs) && !isExcluded(claimer, needs);
}

/** The filters of `work.list_available`. One that is left out hides nothing. */
export function isListedFor(
  principal: string,
  { role, capabilities, agent_id }: { role?: string; capabilities?: string[]; agent_id?: string },
  needs: Requirements,
): boolean {
  return (
    wantsRole({ role, names_item: true }, needs) &&
    (capabilities === undefined || hasCapabilities(capabilities, needs)) &&
    (agent_id === undefined || !isExcluded({ principal, agent_id }, needs))
  );
}

function hasCapabilities(capabilities: string[], needs: Requirements): boolean {
  return needs.capabilities.every((capability) => capabilities.includes(capability));
}
