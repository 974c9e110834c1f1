import {
  type Caller,
  type HarnessEvent,
  hasRole,
  notForTeam,
  type Reach,
  Refusal,
  reaches,
  reachWith,
} from '@synod/contracts';
import type { HarnessDocument } from '@synod/harness';
import type { Definition, HarnessState } from './state.ts';

/** Another team's harness is not there. A shared one is, for every team. */
export function seenBy(reach: Reach, state: HarnessState): HarnessState {
  const team = state.harness?.team;
  return team === undefined || reaches(reach, team) ? state : { ...state, harness: undefined };
}

/** Decides a change on what its caller may see, and refuses it unless the harness is theirs to change. */
export function decideWithin(
  reach: Reach,
  state: HarnessState,
  decide: (state: HarnessState) => HarnessEvent[],
): HarnessEvent[] {
  const { harness } = state;
  if (!harness || reaches(reach, harness.team)) return decide(state);
  const held = { roles: reach.roles?.held ?? [] };
  if (harness.team === undefined || hasRole(held, 'viewer', harness.team))
    throw notForTeam(reach, harness.team);
  // Only what would create the harness gets past this.
  decide(seenBy(reach, state));
  throw new Refusal(
    'state.conflict',
    `The key "${harness.key}" is taken.`,
    "Choose another. All of an organisation's teams share one set of keys.",
  );
}

export function checkBuilderOf(team: string | undefined, caller: Caller): void {
  const reach = reachWith(caller, ['builder']);
  if (reaches(reach, team)) return;
  const { message, hint, details } = notForTeam(reach, team);
  throw team === undefined
    ? new Refusal(
        'auth.forbidden',
        `A harness without a team is shared by all. ${message}`,
        `Add "team: ${reach.teams?.[0]}" to the document.`,
        details,
      )
    : new Refusal('auth.forbidden', `The document names the team ${team}. ${message}`, hint, details);
}

/** A harness joins the team of the version that is published. Its publisher is a builder of the team that it leaves. */
export function moving(
  harness: Definition | undefined,
  { team }: HarnessDocument,
  caller: Caller,
): HarnessEvent[] {
  if (!harness || harness.team === team) return [];
  checkBuilderOf(team, caller);
  return [{ type: 'HarnessMoved', team: team ?? null }];
}

/** The roles that may read a harness. */
export const READERS = ['builder', 'viewer'] as const;
