import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { NodeConnectionOptions } from '@nats-io/transport-node';
import type { TlsFiles } from '../tls-files.ts';

export interface Address extends Pick<NodeConnectionOptions, 'user' | 'pass' | 'token' | 'tls'> {
  servers: string[];
}

/**
 * Reads `nats://user:password@one:4222,nats://two:4222`, `nats://token@host` or `tls://host`. The credentials
 * are taken out of the servers' names, which the client puts in errors, and the first serve for all.
 */
export function natsAddress(natsUrl: string, tls?: TlsFiles): Address {
  try {
    const urls = natsUrl.split(',').map((text) => parse(text.trim()));
    return {
      servers: urls.map(({ host }) => host),
      ...credentialsOf(urls.find(({ username }) => username !== '')),
      ...((tls || urls.some(({ protocol }) => protocol === 'tls:')) && { tls: { ...tls, ...namedBy(urls) } }),
    };
  } catch {
    // The parser's own error would carry the password.
    throw new Error(
      'The NATS URL is not valid. Write nats://host:4222 or nats://user:password@host:4222, with commas between servers and with any special character of a password percent-encoded.',
    );
  }
}

function parse(text: string): URL {
  const url = new URL(text.includes('://') ? text : `nats://${text}`);
  if (!['nats:', 'tls:'].includes(url.protocol) || url.host === '') throw new TypeError('Not a NATS URL');
  return url;
}

/** A certificate must name one of the URL's hosts. For an IP address, the client would expect `localhost`. */
function namedBy(urls: URL[]): { checkServerIdentity: typeof checkServerIdentity } {
  const hosts = urls.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ''));
  return {
    checkServerIdentity(_: string, certificate: PeerCertificate) {
      const mismatches = hosts.map((host) => checkServerIdentity(host, certificate));
      return mismatches.includes(undefined) ? undefined : mismatches[0];
    },
  };
}

function credentialsOf(url: URL | undefined): Pick<Address, 'user' | 'pass' | 'token'> {
  if (!url) return {};
  const user = decodeURIComponent(url.username);
  return url.password === '' ? { token: user } : { user, pass: decodeURIComponent(url.password) };
}
