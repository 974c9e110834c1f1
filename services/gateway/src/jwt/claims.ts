import {
  type Caller,
  createToken,
  DEFAULT_ORG,
  type HeldRole,
  isHeldRole,
  isJsonObject,
  ORG_PATTERN,
  Refusal,
  roles,
  tryParse,
} from '@synod/contracts';
import type { JWTPayload } from 'jose';

const EVERYONE = '*';
const OVERAGE =
  'The identity provider left the groups out of the token, as there are too many (a group overage).';
const OVERAGE_CURE =
  'An admin must have it send only the groups that are assigned to the application, or assign app roles and set SYNOD_OIDC_ROLES_CLAIM=roles.';
const principalName = createToken.input.shape.name;

/** How a provider's claims become a caller. */
export interface ClaimMapping {
  principalClaim: string;
  /** Left out, everyone is in the default organisation. */
  orgClaim?: string;
  groupsClaim: string;
  rolesClaim?: string;
  groupRoles?: Record<string, HeldRole[]>;
}

export function callerFrom(claims: JWTPayload, mapping: ClaimMapping): Caller {
  const groups = textsOf(claims, mapping.groupsClaim);
  const granted = Object.entries(mapping.groupRoles ?? {})
    .filter(([group]) => group === EVERYONE || groups.includes(group))
    .flatMap(([, itsRoles]): string[] => itsRoles)
    .concat(mapping.rolesClaim ? textsOf(claims, mapping.rolesClaim) : []);
  const caller = {
    org: mapping.orgClaim ? orgOf(claims, mapping.orgClaim) : DEFAULT_ORG,
    principal: principalOf(claims, mapping.principalClaim),
    groups,
    roles: [
      ...new Set([...roles.filter((role) => granted.includes(role)), ...granted.filter(isHeldRole).sort()]),
    ],
  };
  const isOverage = hasOverage(claims, mapping.groupsClaim);
  if (caller.roles.length > 0)
    return isOverage ? { ...caller, notice: `${OVERAGE} ${OVERAGE_CURE}` } : caller;
  if (isOverage)
    throw new Refusal('auth.forbidden', `${caller.principal} has no role in Synod. ${OVERAGE}`, OVERAGE_CURE);
  throw new Refusal(
    'auth.forbidden',
    `${caller.principal} has no role in Synod.`,
    'Ask an admin for a role, or for a group that has one, at the identity provider.',
  );
}

/** Past 200 groups, Entra puts a pointer to them in the token, or only a mark. */
function hasOverage(claims: JWTPayload, claim: string): boolean {
  const { _claim_names: elsewhere, hasgroups } = claims;
  const isMarked =
    String(hasgroups) === 'true' || (isJsonObject(elsewhere) && Object.hasOwn(elsewhere, claim));
  return isMarked && claimIn(claims, claim) === undefined;
}

function principalOf(claims: JWTPayload, claim: string): string {
  const { data: name } = tryParse(principalName, claimIn(claims, claim));
  // Such names belong to Synod itself and to service accounts.
  if (name === undefined || name.startsWith('system:')) throw unusable(claim, 'a name for a principal');
  if (claim === 'email' && String(claims.email_verified) === 'false')
    throw unusable(claim, 'a verified address');
  return name;
}

function orgOf(claims: JWTPayload, claim: string): string {
  const [org = '', ...others] = textsOf(claims, claim);
  if (ORG_PATTERN.test(org) && others.length === 0) return org;
  throw unusable(claim, 'one organisation, in lower-case letters, digits and hyphens');
}

/** Some providers write a list of one as its only item. */
function textsOf(claims: JWTPayload, claim: string): string[] {
  return [claimIn(claims, claim)].flat().filter((item) => typeof item === 'string');
}

/** A name with dots is a claim of its own if there is one, such as a URL, and otherwise a path. */
function claimIn(claims: JWTPayload, claim: string): unknown {
  const step = (value: unknown, key: string): unknown => (isJsonObject(value) ? value[key] : undefined);
  return claims[claim] ?? claim.split('.').reduce(step, claims);
}

function unusable(claim: string, expected: string): Refusal {
  return new Refusal(
    'auth.forbidden',
    `The token's claim "${claim}" does not hold ${expected}.`,
    "An admin must correct it at the identity provider, or name another claim in the gateway's settings.",
  );
}
