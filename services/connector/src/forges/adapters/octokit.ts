import { request } from '@octokit/request';
import type { Send } from './forge.ts';

export type Octokit = typeof request;

/** Without `credential`, the connection's secret is sent. */
export function octokit(baseUrl: string, send: Send, credential?: () => Promise<string>): Octokit {
  async function fetch(url: string, init: RequestInit): Promise<Response> {
    if (!credential) return send(url, init);
    const headers = new Headers(init.headers);
    headers.set('authorization', `Bearer ${await credential()}`);
    return send(url, { ...init, headers, hasOwnCredential: true });
  }

  // Octokit wraps whatever `fetch` throws.
  const hook = (perform: (options: unknown) => Promise<unknown>, options: unknown): Promise<unknown> =>
    perform(options).catch((error) => Promise.reject(error.cause ?? error));

  return request.defaults({ baseUrl, headers: { 'user-agent': 'Synod' }, request: { fetch, hook } });
}
