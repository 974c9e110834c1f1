import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { ForgeType } from '@synod/contracts';

export const OWNER = 'acme';
/** `writer` may write to every repository, and `stranger` may only read. Synod calls as a third, `bot`. */
export type Person = 'writer' | 'stranger';
export type Verdict = 'approved' | 'changes_requested';

export interface RepositoryOptions {
  topics?: string[];
  archived?: boolean;
  empty?: boolean;
}

export interface SeenPull {
  number: number;
  state: string;
  title: string;
  body: string;
  draft: boolean;
  labels: string[];
  reviewers: string[];
}

/** What people do on a forge. A repository's default branch is `main`, and it has the label `deps`. */
export interface People {
  addRepository(repository: string, options?: RepositoryOptions): Promise<void>;
  removeRepository(repository: string): Promise<void>;
  /** Adds a file, on a new branch from `main` if need be, and gives the commit. */
  push(repository: string, branch: string, path: string): Promise<string>;
  protect(repository: string, branch: string): Promise<void>;
  open(repository: string, branch: string): Promise<void>;
  pulls(repository: string): Promise<SeenPull[]>;
  check(repository: string, sha: string, name: string, state: 'pending' | 'passed' | 'failed'): Promise<void>;
  /** With `path`, the review also has the comment "On the line." on that file's first line. */
  review(
    repository: string,
    number: number,
    by: Person,
    verdict: Verdict,
    body: string,
    path?: string,
  ): Promise<void>;
  comment(repository: string, number: number, by: Person, body: string): Promise<void>;
  merge(repository: string, number: number): Promise<void>;
}

export interface Request {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export interface Front {
  url: string;
  /** How many requests have come. */
  requests: number;
  /** Each answers one request in the forge's place, or after the forge has acted on it. */
  interceptors: ((request: Request, forward: () => Promise<Reply>) => Promise<Reply> | Reply)[];
  stop(): void;
}

export interface TestForge {
  front: Front;
  people: People;
  /** For `connection.put`. */
  settings: { type: ForgeType; url: string; app_id?: number };
  secret: string;
  /** One that the forge no longer takes. */
  expiredSecret: string;
  /** Each way in which it tells a caller to wait a minute. */
  rateLimits(): Reply[];
}

/** A server on loopback. */
export async function startFront(answer: (request: Request) => Promise<Reply> | Reply): Promise<Front> {
  const server = createServer(async (incoming, response) => {
    const { method = 'GET', url = '/', headers } = incoming;
    const request = { method, url: new URL(url, front.url), headers, body: await text(incoming) };
    front.requests++;
    const forward = async (): Promise<Reply> => answer(request);
    const reply = await (front.interceptors.shift()?.(request, forward) ?? forward());
    response.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
    response.end(reply.body === undefined ? undefined : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const front: Front = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: 0,
    interceptors: [],
    stop: () => server.close().closeAllConnections(),
  };
  return front;
}
