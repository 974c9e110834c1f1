import { findOperation } from './catalogue.ts';
import { Refusal } from './errors.ts';
import { type Caller, type HeldRole, hasRole, type Role, teamsWith } from './identity.ts';
import { didYouMean } from './nearest.ts';
import type { Call } from './operation.ts';

/**
 * Whose things a call may touch. The gateway knows only roles, so this is the one guard between teams: a service
 * loads a thing through `guard`, and lists things through `teamFilter`. It is plain data, and may cross the bus.
 */
export interface Reach {
  org: string;
  /** Left out, it reaches every team's things, and those that have no team. */
  teams?: readonly string[];
  /** Only to word a refusal. */
  roles?: { held: readonly HeldRole[]; needed: readonly Role[] };
}

type Asking = Pick<Call, 'caller' | 'operation'>;

function rolesFor({ operation }: Asking): readonly Role[] {
  return findOperation(operation)?.roles ?? [];
}

/** What a call reaches by its operation's roles, or by `needed`. */
export function reachOf(call: Asking, needed: readonly Role[] = rolesFor(call)): Reach {
  return reachWith(call.caller, needed);
}

export function reachWith(
  { org, roles: held }: Pick<Caller, 'org' | 'roles'>,
  needed: readonly Role[],
): Reach {
  if (needed.some((role) => hasRole({ roles: held }, role))) return { org };
  return { org, teams: teamsWith({ roles: held }, needed), roles: { held, needed } };
}

/** For what Synod does by itself, such as an effect or a deadline. Never for a caller. */
export function everyTeamOf(org: string): Reach {
  return { org };
}

export function reaches({ teams }: Pick<Reach, 'teams'>, team: string | null | undefined): boolean {
  return teams === undefined || (typeof team === 'string' && teams.includes(team));
}

/** Refuses a thing that is out of reach as if it were not there, unless the caller may see that it is. */
export function guard(reach: Reach, team: string | null | undefined, missing: () => Refusal): void {
  if (reaches(reach, team)) return;
  throw hasRole({ roles: reach.roles?.held ?? [] }, 'viewer', team) ? notForTeam(reach, team) : missing();
}

export function notForTeam({ roles }: Reach, team: string | null | undefined): Refusal {
  const needs = (roles?.needed ?? []).map((role) => (team ? `${role}@${team}` : role));
  return new Refusal(
    'auth.forbidden',
    `This needs the role ${needs.join(' or ')}${team ? '' : ' for the whole organisation'}, and this token has ${roles?.held.join(', ')}.`,
    'Ask an admin for a token with that role.',
    { needs },
  );
}

/** A list's condition on the field `team`. `only` is the caller's own filter. */
export function teamFilter(reach: Reach, only?: string): { any: readonly string[] } | undefined {
  if (only === undefined) return reach.teams && { any: reach.teams };
  return { any: reaches(reach, only) ? [only] : [] };
}

/** The team of something new: the one that is named, or else the caller's only team for the role, or else none. */
export function teamFor(
  call: Asking,
  named: string | undefined,
  needed: readonly Role[] = rolesFor(call),
): string | undefined {
  if (named !== undefined) {
    const reach = reachOf(call, needed);
    if (!reaches(reach, named)) throw notForTeam(reach, named);
    return named;
  }
  const teams = teamsWith(call.caller, needed);
  if (teams.length <= 1) return teams[0];
  throw new Refusal(
    'input.invalid',
    `Missing argument "team": this token may do this for ${teams.join(' and ')}.`,
    'Give team, to say which of them it is for.',
    { teams },
  );
}

/** A delegate sees only its own tasks and sessions, and an admin all that its role reaches. */
export interface Ownership {
  principal: string;
  asAdmin: Reach;
}

export function ownershipOf(caller: Caller): Ownership {
  return { principal: caller.principal, asAdmin: reachWith(caller, ['admin']) };
}

export function isOwnedFor(
  owner: Ownership | undefined,
  thing: { started_by: string; team?: string },
): boolean {
  return !owner || thing.started_by === owner.principal || reaches(owner.asAdmin, thing.team);
}

/**
 * The conditions for a list of tasks or sessions. A row is listed if it meets any of them. There are two only for
 * a caller that is an admin of some teams and a delegate beyond them.
 */
export function ownedFilters(
  call: Asking,
  only?: string,
): { started_by?: string; team?: { any: readonly string[] } }[] {
  const { principal, asAdmin } = ownershipOf(call.caller);
  const reach = reachOf(call);
  const [all, own] = [
    { team: teamFilter(asAdmin, only) },
    { started_by: principal, team: teamFilter(reach, only) },
  ];
  if (asAdmin.teams?.length === 0) return [own];
  return reach.teams?.length === asAdmin.teams?.length ? [all] : [all, own];
}

/** A team need not have been put, so a slip in its key cannot be refused. It would name another team, unnoticed. */
export function warningAboutTeams(named: readonly string[], known: readonly string[]): string | undefined {
  const warnings = [...new Set(named)]
    .filter((key) => !known.includes(key))
    .map((key) => `No team ${JSON.stringify(key)} has been set up. ${didYouMean(key, known)}`);
  return warnings.join('').trimEnd() || undefined;
}
