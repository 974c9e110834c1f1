import type { WorkBinding } from './work-binding.ts';

export const roles = [
  'builder',
  'operator',
  'worker',
  'approver',
  'viewer',
  'delegate',
  'runner',
  'auditor',
  'admin',
] as const;
export type Role = (typeof roles)[number];

/** A bare role is for the whole organisation, and `operator@payments` for one team. */
export type HeldRole = Role | `${Role}@${string}`;

const TEAM_FORM = '[a-z0-9][a-z0-9_-]{0,62}';
export const TEAM_PATTERN = new RegExp(`^${TEAM_FORM}$`);
export const HELD_ROLE_PATTERN = new RegExp(`^(${roles.join('|')})(@${TEAM_FORM})?$`);

export function isHeldRole(text: string): text is HeldRole {
  return HELD_ROLE_PATTERN.test(text);
}

export function partsOf(held: HeldRole): { role: Role; team?: string } {
  const at = held.indexOf('@');
  return at < 0 ? { role: held as Role } : { role: held.slice(0, at) as Role, team: held.slice(at + 1) };
}

export function heldFor(role: Role, team: string | undefined): HeldRole {
  return team === undefined ? role : `${role}@${team}`;
}

const includedRoles: Partial<Record<Role, readonly Role[]>> = {
  operator: ['viewer'],
  approver: ['viewer'],
  runner: ['worker'],
  admin: roles,
};

/** The organisation of the first admin. */
export const DEFAULT_ORG = 'default';

/** Organisation names stand in subjects, keys and tokens, so they keep to what is safe in all three. */
export const ORG_PATTERN = /^[a-z0-9][a-z0-9-]{0,62}$/;

/** Who is calling, as the gateway established it. */
export interface Caller {
  org: string;
  principal: string;
  groups: string[];
  roles: HeldRole[];
  /** All that the token may claim. */
  work?: WorkBinding;
  /** Why the token has fewer roles than its holder may expect, and what to do about it. */
  notice?: string;
}

/** Who caused an event. */
export interface Actor {
  principal: string;
  agent_id?: string;
}

/** The actor of what no caller caused, such as an expiry. No token may take this name. */
export const SYSTEM_ACTOR: Actor = { principal: 'system:synod' };

/** Whether a list of principals and `group:NAME` entries holds this caller. */
export function isAmong(
  names: readonly string[],
  { principal, groups }: { principal: string; groups: readonly string[] },
): boolean {
  return names.some((name) =>
    name.startsWith('group:') ? groups.includes(name.slice('group:'.length)) : name === principal,
  );
}

type Holder = { roles: readonly HeldRole[] };

function includes(held: Role, role: Role): boolean {
  return held === role || includedRoles[held]?.includes(role) === true;
}

/** Whether the role is held for the whole organisation, or else for `team`. */
export function hasRole(caller: Holder, role: Role, team?: string | null): boolean {
  return caller.roles.some((held) => {
    const parts = partsOf(held);
    return (parts.team === undefined || parts.team === team) && includes(parts.role, role);
  });
}

/** Whether the role is held for any team at all. That allows a call, and says nothing of what it may touch. */
export function hasRoleSomewhere(caller: Holder, role: Role): boolean {
  return caller.roles.some((held) => includes(partsOf(held).role, role));
}

/** The teams for which one of these roles is held by name, sorted. */
export function teamsWith(caller: Holder, wanted: readonly Role[]): string[] {
  const teams = caller.roles
    .map(partsOf)
    .flatMap(({ role, team }) =>
      team !== undefined && wanted.some((one) => includes(role, one)) ? team : [],
    );
  return [...new Set(teams)].sort();
}
