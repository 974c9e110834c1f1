import { join, resolve } from 'node:path';
import type { ConnectorOptions } from '@synod/connector';
import type { Invocation } from '../invocation.ts';
import { proxyFor } from '../network/proxy-choice.ts';
import type { Settings } from '../settings.ts';

const LOOPBACK = ['127.0.0.0/8', '::1'];

export function secretsDirOf({ SYNOD_SECRETS_DIR }: Settings, dataDir: string): string {
  return resolve(SYNOD_SECRETS_DIR ?? join(dataDir, 'secrets'));
}

/** What `synod dev` calls is often on the same machine. */
export function connectorOptions(
  { variables }: Invocation,
  settings: Settings,
  dev?: { dataDir: string; url: string },
): ConnectorOptions {
  return {
    secretsDir: dev ? secretsDirOf(settings, dev.dataDir) : settings.SYNOD_SECRETS_DIR,
    allow: [...(settings.SYNOD_OUTBOUND_ALLOW ?? []), ...(dev ? LOOPBACK : [])],
    publicUrl: settings.SYNOD_PUBLIC_URL ?? dev?.url,
    proxyFor: (url) => proxyFor(url, variables),
  };
}
