import type { AccessOptions } from '@synod/gateway';
import { CommandError } from '../command-error.ts';
import type { Settings } from '../settings.ts';
import { LOOPBACK } from './settings.ts';

/** `host` is the address that the gateway listens on. */
export function accessOptions(settings: Settings, host: string): AccessOptions {
  return {
    sites: {
      publicUrl: settings.SYNOD_PUBLIC_URL,
      allowedHosts: settings.SYNOD_ALLOWED_HOSTS ?? (LOOPBACK.test(host) ? [] : undefined),
      allowedOrigins: settings.SYNOD_ALLOWED_ORIGINS,
    },
    allowance: {
      callsPerSec: settings.SYNOD_RATE_LIMIT_CALLS_PER_SEC,
      waits: settings.SYNOD_RATE_LIMIT_WAITS,
    },
    oidc: oidcOptions(settings),
    kubernetes: settings.SYNOD_KUBERNETES_ACCOUNTS && {
      accounts: settings.SYNOD_KUBERNETES_ACCOUNTS,
      audience: settings.SYNOD_KUBERNETES_AUDIENCE,
      url: settings.SYNOD_KUBERNETES_URL,
      credentialsDir: settings.SYNOD_KUBERNETES_CREDENTIALS,
    },
  };
}

function oidcOptions(settings: Settings): AccessOptions['oidc'] {
  const { SYNOD_OIDC_ISSUER: issuer, SYNOD_PUBLIC_URL: publicUrl, SYNOD_OIDC_CLIENT_ID: id } = settings;
  const { SYNOD_OIDC_ROLES_CLAIM: rolesClaim, SYNOD_OIDC_GROUP_ROLES: groupRoles } = settings;
  const { SYNOD_OIDC_CLIENT_SECRET: secret, SYNOD_OIDC_CLI_CLIENT_ID: cliId } = settings;
  if (secret && !id) throw needs('SYNOD_OIDC_CLIENT_SECRET', 'SYNOD_OIDC_CLIENT_ID');
  if (id && !issuer) throw needs('SYNOD_OIDC_CLIENT_ID', 'SYNOD_OIDC_ISSUER');
  if (cliId && !issuer) throw needs('SYNOD_OIDC_CLI_CLIENT_ID', 'SYNOD_OIDC_ISSUER');
  if (!issuer) return undefined;
  if (!publicUrl) throw needs('SYNOD_OIDC_ISSUER', 'SYNOD_PUBLIC_URL');
  if (!rolesClaim && !groupRoles) {
    throw needs(
      'SYNOD_OIDC_ISSUER',
      'SYNOD_OIDC_GROUP_ROLES or SYNOD_OIDC_ROLES_CLAIM, or nobody has a role',
    );
  }
  return {
    issuer,
    publicUrl,
    audiences: settings.SYNOD_OIDC_AUDIENCE,
    scopes: settings.SYNOD_OIDC_SCOPES,
    client: id ? { id, secret } : undefined,
    cliClientId: cliId ?? (secret ? undefined : id),
    trustedClients: settings.SYNOD_OIDC_TRUSTED_CLIENTS,
    agentRoles: settings.SYNOD_OIDC_AGENT_ROLES,
    principalClaim: settings.SYNOD_OIDC_PRINCIPAL_CLAIM,
    orgClaim: settings.SYNOD_OIDC_ORG_CLAIM,
    groupsClaim: settings.SYNOD_OIDC_GROUPS_CLAIM,
    rolesClaim,
    groupRoles,
  };
}

function needs(name: keyof Settings, other: string): CommandError {
  return new CommandError(`${name} needs ${other}.`);
}
