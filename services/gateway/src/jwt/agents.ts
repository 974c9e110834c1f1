import { type Caller, hasRole, heldFor, partsOf, type Role, roles } from '@synod/contracts';
import type { JWTPayload } from 'jose';

/** An agent with either could pass the gates that are there to hold it. */
const PERSONAL_ROLES: Role[] = ['approver', 'admin'];
const DEFAULT_AGENT_ROLES = roles.filter((role) => !PERSONAL_ROLES.includes(role));

/** What is left of a role that is withheld. An admin's agent is not made a runner, which sees everyone's tasks. */
const REMAINDERS: Partial<Record<Role, Role[]>> = {
  admin: ['builder', 'operator', 'worker', 'approver', 'viewer', 'delegate'],
  approver: ['viewer'],
  operator: ['viewer'],
  runner: ['worker'],
};

/**
 * The client that a token was issued to. RFC 9068 calls it `client_id`; Keycloak, Auth0 and Entra `azp`; Okta `cid`;
 * and Entra's older tokens `appid`. OpenID Connect leaves it out when it is the only audience.
 */
export function clientOf({ client_id, azp, cid, appid, aud }: JWTPayload): unknown {
  const audiences = [aud].flat();
  return client_id ?? azp ?? cid ?? appid ?? (audiences.length === 1 ? audiences[0] : undefined);
}

function remainderOf(own: Role[], isAllowed: (role: Role) => boolean): Role[] {
  const offered = own
    .flatMap((role) => (isAllowed(role) ? role : (REMAINDERS[role] ?? [])))
    .filter(isAllowed);
  const isImplied = (role: Role): boolean =>
    hasRole({ roles: offered.filter((other) => other !== role) }, role);
  return roles.filter((role) => offered.includes(role) && (own.includes(role) || !isImplied(role)));
}

/** A person's agent: the same principal, with those of the person's roles that an agent may have. */
export function agentOf(person: Caller, agentRoles: Role[] = DEFAULT_AGENT_ROLES): Caller {
  const isAllowed = (role: Role): boolean => hasRole({ roles: agentRoles }, role);
  const held = person.roles.map(partsOf);
  const withheld = [...new Set(held.map(({ role }) => role))].filter((role) => !isAllowed(role));
  if (withheld.length === 0) return person;

  const kept = [...new Set(held.map(({ team }) => team))].flatMap((team) => {
    const own = held.filter((one) => one.team === team).map(({ role }) => role);
    return remainderOf(own, isAllowed).map((role) => heldFor(role, team));
  });
  const notice = `An agent's token does not get its user's role ${withheld.join(' or ')}. For what needs it, ask ${person.principal} to use the console, or the CLI after synod login.`;
  return { ...person, roles: kept, notice: person.notice ? `${notice} ${person.notice}` : notice };
}
