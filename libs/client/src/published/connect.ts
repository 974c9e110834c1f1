import { SynodClient } from '../client.ts';
import { withoutMcpPath } from '../transport.ts';
import type { ClientOptions } from './api.ts';

/** A mistake here would look like an outage, and a worker would wait for ever for its end. */
export function connect({ url, token }: ClientOptions): SynodClient {
  return new SynodClient({
    url: checkedUrl(url),
    token: typeof token === 'function' ? () => checkedToken(token()) : checkedToken(token),
  });
}

function checkedUrl(text = ''): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new TypeError(`url must be an address such as http://127.0.0.1:7420, and is "${text}".`);
  return url.origin + withoutMcpPath(url.pathname);
}

/** A token that was read from a file may have a byte order mark and a line break around it. */
function checkedToken(text = ''): string {
  const token = text.trim();
  if (token === '') throw new TypeError('token is missing. synod tokens create makes one.');
  if (/[^ -~]/.test(token)) throw new TypeError('token has a character that no token has.');
  return token;
}
