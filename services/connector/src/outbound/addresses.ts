import { matchesPattern } from '@synod/contracts';
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** An IPv6 address that only wraps an IPv4 one, mapped or through NAT64, leads where that one does. */
function destinationOf(text: string): Address {
  const address = ipaddr.process(text);
  return address.range() === 'rfc6052' ? ipaddr.fromByteArray(address.toByteArray().slice(-4)) : address;
}

function covers(entry: string, host: string, address: Address): boolean {
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return range[0].kind() === address.kind() && address.match(range);
  }
  if (ipaddr.isValid(entry)) return destinationOf(entry).toString() === address.toString();
  return matchesPattern(entry, host.toLowerCase().replace(/\.$/, ''));
}

/**
 * Why a host may not be called at the addresses that it resolved to: the kind of the first that is neither public
 * nor allowed, such as `loopback`. `allowed` holds names, in which `*` matches anything, addresses and ranges.
 */
export function refusedKind(
  host: string,
  addresses: readonly string[],
  allowed: readonly string[],
): string | undefined {
  return addresses
    .map(destinationOf)
    .filter((address) => !allowed.some((entry) => covers(entry, host, address)))
    .map(kindOf)
    .find((kind) => kind !== undefined);
}

function kindOf(address: Address): string | undefined {
  const range = address.range();
  if (range === 'loopback' || range === 'private') return range;
  if (range === 'linkLocal') return 'link-local';
  if (range === 'uniqueLocal' || range === 'carrierGradeNat') return 'private';
  // Public IPv6 addresses are given out only from 2000::/3.
  const isAssigned = address.kind() === 'ipv4' || address.match(ipaddr.parseCIDR('2000::/3'));
  return range === 'unicast' && isAssigned ? undefined : 'reserved';
}

/** Whether a URL is the base or lies below it, also for a server that decodes a path before it resolves `..`. */
export function isUnder(base: URL, url: URL): boolean {
  const folder = base.pathname.replace(/\/?$/, '/');
  const climbs = url.pathname
    .replace(/%(25)*2e/gi, '.')
    .split(/\/|%(?:25)*(?:2f|5c)/i)
    .some((segment) => /^\.\.($|;|%3b)/i.test(segment));
  const hasCredentials = url.username !== '' || url.password !== '';
  return url.origin === base.origin && `${url.pathname}/`.startsWith(folder) && !climbs && !hasCredentials;
}
