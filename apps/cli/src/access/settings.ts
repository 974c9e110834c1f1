import { heldRole, ORG_PATTERN, roles } from '@synod/contracts';
import { z } from 'zod';
import { anyPath, matching, type Setting } from '../setting.ts';

export const LOOPBACK = /^(localhost|127(\.\d+){3}|::1|\[::1\])$/;
const ROLE_NAMES = `The roles are ${roles.join(', ')}`;

const someRoles = z.array(heldRole).min(1);
const account = z.strictObject({
  roles: someRoles,
  org: z.string().regex(ORG_PATTERN).optional(),
  groups: z.array(z.string().min(1)).optional(),
});

function listOf<Item>(parse: (text: string) => Item | undefined): (text: string) => Item[] | undefined {
  return (text) => {
    const items = text.match(/[^,\s]+/g)?.map(parse);
    return items?.every((item) => item !== undefined) ? items : undefined;
  };
}

function jsonOf<Value>(schema: z.ZodType<Value>): (text: string) => Value | undefined {
  return (text) => {
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      return undefined;
    }
  };
}

function origin(text: string): string | undefined {
  return /^https?:\/\/[^/?#@*]+\/?$/i.test(text) ? URL.parse(text)?.origin : undefined;
}

/** Whoever could change keys on their way could sign in as anyone. The text is kept, as issuers are compared exactly. */
export function trustedUrl(text: string): string | undefined {
  const url = /^https?:\/\/[^\s?#@]+$/.test(text) ? URL.parse(text) : null;
  return url && (url.protocol === 'https:' || LOOPBACK.test(url.hostname)) ? text : undefined;
}

const trusted = { rule: 'must be an https:// URL, or http:// on loopback', parse: trustedUrl };
const word = { rule: 'must be printable ASCII characters without spaces', parse: matching(/^[!-~]+$/) };
const count = {
  rule: 'must be a whole number',
  parse: (text: string) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
};

/** Who may reach a gateway, and how often. */
export const accessSettings = {
  SYNOD_PUBLIC_URL: {
    description: 'Where people and MCP clients reach the gateway. Single sign-on needs it.',
    rule: 'must be an http:// or https:// URL without a path',
    parse: origin,
  },
  SYNOD_ALLOWED_HOSTS: {
    description:
      'The host names that a gateway answers to, besides `localhost` and that of `SYNOD_PUBLIC_URL`. Unset, one that listens beyond loopback answers to any.',
    rule: 'must be host names without ports, separated by commas',
    parse: listOf((text) => matching(/^[\w.-]+$/)(text.toLowerCase())),
  },
  SYNOD_ALLOWED_ORIGINS: {
    description: 'The origins of web pages, other than the console, that may call the gateway.',
    rule: 'must be http:// or https:// URLs without paths, separated by commas',
    parse: listOf(origin),
  },
  SYNOD_RATE_LIMIT_CALLS_PER_SEC: {
    description: 'The calls that one principal may make to one gateway in a second. 0 means any number.',
    ...count,
    default: 50_000,
  },
  SYNOD_RATE_LIMIT_WAITS: {
    description:
      'The long polls and event feeds that one principal may hold open on one gateway. 0 means any number.',
    ...count,
    default: 20_000,
  },
  SYNOD_OIDC_ISSUER: {
    description: "Turns on single sign-on: the provider's issuer, exactly as its tokens' `iss` has it.",
    ...trusted,
  },
  SYNOD_OIDC_AUDIENCE: {
    description:
      "What a token's `aud` must name; commas separate alternatives. Unset, `SYNOD_PUBLIC_URL` with or without `/mcp`.",
    rule: 'must be audiences without spaces, separated by commas',
    parse: listOf(word.parse),
  },
  SYNOD_OIDC_PRINCIPAL_CLAIM: {
    description: 'The claim that names the principal. Choose one that users cannot set for themselves.',
    ...word,
    default: 'sub',
  },
  SYNOD_OIDC_ORG_CLAIM: {
    description: 'The claim that names the organisation. Unset, everyone is in `default`.',
    ...word,
  },
  SYNOD_OIDC_GROUPS_CLAIM: { description: 'The claim that lists groups.', ...word, default: 'groups' },
  SYNOD_OIDC_ROLES_CLAIM: {
    description:
      "A claim that lists Synod's roles. Dots lead into objects, as in `resource_access.synod.roles`.",
    ...word,
  },
  SYNOD_OIDC_GROUP_ROLES: {
    description:
      'The roles of each group, as JSON. One such as `operator@payments` is for that team alone. The group `*` is everyone with a valid token.',
    rule: `must be JSON such as {"sre": ["operator", "approver"]}. ${ROLE_NAMES}`,
    parse: jsonOf(z.record(z.string().min(1), someRoles)),
  },
  SYNOD_OIDC_CLIENT_ID: {
    description:
      'The client as which the console signs people in. Its redirect URI is `SYNOD_PUBLIC_URL` with `/signed-in`.',
    ...word,
  },
  SYNOD_OIDC_CLIENT_SECRET: {
    description: "That client's secret, unless it is a public client. It never leaves for the browser.",
    ...word,
  },
  SYNOD_OIDC_CLI_CLIENT_ID: {
    description:
      "The public client as which `synod login` signs people in, by the device flow. Unset, the console's, if that has no secret.",
    ...word,
  },
  SYNOD_OIDC_TRUSTED_CLIENTS: {
    description:
      "The clients, besides the console's and the CLI's, whose tokens keep all their roles outside `/mcp`. Any other client is taken for an agent.",
    rule: 'must be client ids without spaces, separated by commas',
    parse: listOf(word.parse),
  },
  SYNOD_OIDC_AGENT_ROLES: {
    description:
      "The most that an agent may have of its user's roles. Unset, all but `approver` and `admin`.",
    rule: `must be roles, separated by commas. ${ROLE_NAMES}`,
    parse: listOf((text) => roles.find((role) => role === text.toLowerCase())),
  },
  SYNOD_OIDC_SCOPES: {
    description: 'The scopes that the console, the CLI and MCP clients ask the provider for.',
    rule: 'must be scopes separated by spaces',
    parse: matching(/^[ !#-[\]-~]+$/),
    default: 'openid',
  },
  SYNOD_KUBERNETES_ACCOUNTS: {
    description:
      'Turns on service-account tokens: the `roles`, and optionally the `org` and `groups`, of each `NAMESPACE/NAME` or `NAMESPACE/*`, as JSON.',
    rule: `must be JSON such as {"ci/runner": {"roles": ["runner"], "org": "acme"}}. ${ROLE_NAMES}`,
    parse: jsonOf(z.record(z.string().regex(/^[a-z0-9-]+\/([a-z0-9.-]+|\*)$/), account)),
  },
  SYNOD_KUBERNETES_AUDIENCE: {
    description: 'The audience that a service-account token must have been made for.',
    ...word,
    default: 'synod',
  },
  SYNOD_KUBERNETES_URL: {
    description: "The API server, from which a gateway reads the cluster's issuer and public keys.",
    rule: 'must be an https:// URL',
    parse: (text) => (text.startsWith('https:') ? trustedUrl(text) : undefined),
    default: 'https://kubernetes.default.svc',
  },
  SYNOD_KUBERNETES_CREDENTIALS: {
    description: 'The folder with the `token` and `ca.crt` with which a gateway calls the API server.',
    ...anyPath,
    default: '/var/run/secrets/kubernetes.io/serviceaccount',
  },
} as const satisfies Record<string, Setting>;
