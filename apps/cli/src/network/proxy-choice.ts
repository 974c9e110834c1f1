import { BlockList, isIP } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import { CommandError } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';

type Variables = Invocation['variables'];

export interface ChosenProxy {
  /** Without credentials, so it may be printed. */
  origin: string;
  /** The value of `Proxy-Authorization`. */
  authorization?: string;
}

/** In `NO_PROXY`'s notation. A connection to an unspecified address also stays on this machine. */
const LOOPBACK = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0', '::'];

/** The proxy that the variables name for a URL, if any. As in curl, the lower-case spelling wins. */
export function proxyFor(url: URL, variables: Variables): ChosenProxy | undefined {
  const isSecure = url.protocol === 'https:';
  const given = read(variables, isSecure ? 'https_proxy' : 'http_proxy');
  if (!given) return undefined;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  const port = url.port || (isSecure ? '443' : '80');
  const exempt = read(variables, 'no_proxy')?.value.match(/[^\s,;"']+/g) ?? [];
  return [...LOOPBACK, ...exempt].some((entry) => covers(entry, host, port)) ? undefined : parseProxy(given);
}

interface Variable {
  name: string;
  value: string;
}

function read(variables: Variables, lowerCase: string): Variable | undefined {
  return [lowerCase, lowerCase.toUpperCase()]
    .map((name) => ({ name, value: variables[name]?.trim() ?? '' }))
    .find(({ value }) => value !== '');
}

function parseProxy({ name, value }: Variable): ChosenProxy {
  const text = value.includes('://') ? value : `http://${value}`;
  // A bare "/", "?" or "#" in a password ends the host early, and the password's start would be printed as its port.
  if (!/^https?:\/\/[^/\\?#]+(\/[^@]*)?$/i.test(text) || !URL.canParse(text)) {
    throw new CommandError(
      `${name} must be an http:// or https:// URL, with any user name and password percent-encoded`,
    );
  }
  const { origin, username, password } = new URL(text);
  if (!username && !password) return { origin };
  const credentials = Buffer.from(percentDecoded(`${username}:${password}`));
  return { origin, authorization: `Basic ${credentials.toString('base64')}` };
}

/** Whether an entry of `NO_PROXY` is meant for a host. Names are not resolved to match an address. */
function covers(entry: string, host: string, port: string): boolean {
  const bare = entry.toLowerCase().replace(/^\w+:\/\/|\/$/g, '');
  // An IPv6 address takes a port only in brackets.
  const [, pattern = bare, onlyPort = port] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(bare) ?? [];
  if (onlyPort !== port) return false;
  const [address = '', prefix] = pattern.replace(/[[\]]/g, '').split('/');
  if (isIP(address)) return isInSubnet(host, address, prefix);
  const domain = pattern.replace(/^\*?\.|\.$/g, '');
  const expression = domain.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*');
  return new RegExp(`${isIP(host) ? '^' : '(^|\\.)'}${expression}$`).test(host);
}

function isInSubnet(host: string, address: string, prefix: string | undefined): boolean {
  const mostBits = isIP(address) === 4 ? 32 : 128;
  const bits = prefix ?? String(mostBits);
  if (!isIP(host) || !/^\d+$/.test(bits) || Number(bits) > mostBits) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, Number(bits), familyOf(address));
  return subnet.check(host, familyOf(host));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}
