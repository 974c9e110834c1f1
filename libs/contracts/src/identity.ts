import type { WorkBinding } from './reach.ts';

export const roles = [
  'builder',
  'operator',
  'worker',
  'approver',
  'viewer',
  'delegate',
  'runner',
  'admin',
] as const;
export type Role = (typeof roles)[number];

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
  roles: Role[];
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

export function hasRole(caller: Pick<Caller, 'roles'>, role: Role): boolean {
  return caller.roles.some((held) => held === role || includedRoles[held]?.includes(role));
}
