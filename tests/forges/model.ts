import { createHash } from 'node:crypto';
import type { People, Person, Reply, RepositoryOptions, Request, SeenPull, Verdict } from './forge.ts';

export const USER_IDS: Record<string, number> = { bot: 1, writer: 2, stranger: 3 };

export interface Entry {
  id: number;
  by: string;
  body: string;
  /** The branch's head at the time. */
  sha: string;
  kind: Verdict | 'comment' | 'push';
  path?: string;
}

export interface Pull extends SeenPull {
  state: 'open' | 'merged' | 'closed';
  branch: string;
  base: string;
  entries: Entry[];
}

export interface Branch {
  sha: string;
  /** The files that were added since it left `main`, or to `main` itself. */
  paths: string[];
  isProtected: boolean;
}

export interface Repo extends Required<RepositoryOptions> {
  name: string;
  branches: Map<string, Branch>;
  pulls: Pull[];
  checks: { id: number; sha: string; name: string; state: 'pending' | 'passed' | 'failed' }[];
}

/** What the stand-ins for GitHub and GitLab hold. It has no git: a commit is only a name. */
export class Model implements People {
  readonly repos = new Map<string, Repo>();
  private lastId = 0;

  async addRepository(
    name: string,
    { topics = [], archived = false, empty = false }: RepositoryOptions = {},
  ): Promise<void> {
    const branches = new Map(empty ? [] : [['main', { sha: this.newSha(), paths: [], isProtected: false }]]);
    this.repos.set(name, { name, topics, archived, empty, branches, pulls: [], checks: [] });
  }

  async removeRepository(name: string): Promise<void> {
    this.repos.delete(name);
  }

  async push(name: string, branch: string, path: string): Promise<string> {
    const { branches, pulls } = this.repo(name);
    const { paths = [], isProtected = false } = branches.get(branch) ?? {};
    const sha = this.newSha();
    branches.set(branch, { sha, paths: [...paths, path], isProtected });
    for (const { number } of pulls.filter((pull) => pull.branch === branch))
      this.add(name, number, { by: 'writer', kind: 'push', body: '' });
    return sha;
  }

  async protect(name: string, branch: string): Promise<void> {
    found(this.repo(name).branches.get(branch)).isProtected = true;
  }

  async open(name: string, branch: string): Promise<void> {
    this.addPull(this.repo(name), { branch, base: 'main', title: 'By hand', body: '', draft: false });
  }

  async pulls(name: string): Promise<SeenPull[]> {
    return this.repo(name).pulls;
  }

  async check(
    name: string,
    sha: string,
    check: string,
    state: 'pending' | 'passed' | 'failed',
  ): Promise<void> {
    const repo = this.repo(name);
    const others = repo.checks.filter((other) => other.sha !== sha || other.name !== check);
    repo.checks = [...others, { id: ++this.lastId, sha, name: check, state }];
  }

  async review(
    name: string,
    number: number,
    by: Person,
    kind: Verdict,
    body: string,
    path?: string,
  ): Promise<void> {
    this.add(name, number, { by, kind, body });
    if (path) this.add(name, number, { by, kind: 'comment', body: 'On the line.', path });
  }

  async comment(name: string, number: number, by: Person, body: string): Promise<void> {
    this.add(name, number, { by, kind: 'comment', body });
  }

  async merge(name: string, number: number): Promise<void> {
    this.pull(name, number).state = 'merged';
  }

  repo(name: string): Repo {
    return found(this.repos.get(name));
  }

  pull(name: string, number: number | string): Pull {
    return found(this.repo(name).pulls[Number(number) - 1]);
  }

  /** Undefined if a branch is missing, or has an open one. */
  addPull(repo: Repo, wanted: Pick<Pull, 'branch' | 'base' | 'title' | 'body' | 'draft'>): Pull | undefined {
    const isTaken = repo.pulls.some(({ branch, state }) => branch === wanted.branch && state === 'open');
    if (isTaken || !repo.branches.has(wanted.branch) || !repo.branches.has(wanted.base)) return undefined;
    const pull: Pull = {
      ...wanted,
      number: repo.pulls.length + 1,
      state: 'open',
      labels: [],
      reviewers: [],
      entries: [],
    };
    repo.pulls.push(pull);
    return pull;
  }

  private add(name: string, number: number, entry: Omit<Entry, 'id' | 'sha'>): void {
    const pull = this.pull(name, number);
    pull.entries.push({ ...entry, id: ++this.lastId, sha: headOf(this.repo(name), pull) });
  }

  private newSha(): string {
    return createHash('sha1')
      .update(String(++this.lastId))
      .digest('hex');
  }
}

export function headOf({ branches }: Repo, { branch }: Pull): string {
  return found(branches.get(branch)).sha;
}

export function hasConflict({ branches }: Repo, { branch, base }: Pull): boolean {
  return found(branches.get(branch)).paths.some((path) => branches.get(base)?.paths.includes(path));
}

export function timeOf({ id }: Entry): string {
  return new Date(Date.UTC(2030, 0, 1) + id * 1000).toISOString();
}

class Missing extends Error {}

/** Otherwise the answer is 404. */
export function found<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Missing();
  return value;
}

// biome-ignore lint/suspicious/noExplicitAny: each handler knows the fields of its own request.
type Handler = (path: Record<string, string>, body: any, request: Request) => Reply;

/** Answers by the first of the routes, such as `GET /repos/:owner`, that a request under `root` matches. */
export function router(
  root: string,
  routes: Record<string, Handler>,
  missing: unknown,
): (request: Request) => Reply {
  const patterns = Object.entries(routes).map(
    ([route, handler]) =>
      [
        new RegExp(`^${route.replace(' ', ` ${root}`).replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`),
        handler,
      ] as const,
  );
  return (request) => {
    const line = `${request.method} ${request.url.pathname}`;
    try {
      const [pattern, handler] = found(patterns.find(([each]) => each.test(line)));
      const parts = Object.entries(pattern.exec(line)?.groups ?? {}).map(([name, part]) => [
        name,
        decodeURIComponent(part),
      ]);
      return handler(Object.fromEntries(parts), JSON.parse(request.body || '{}'), request);
    } catch (error) {
      if (error instanceof Missing) return { status: 404, body: missing };
      throw error;
    }
  };
}

/** One page, and a `Link` to the next, as both forges give them. */
export function page<Item>(
  { url }: Request,
  items: Item[],
  mostInPage: number,
  wrap = (some: Item[]): unknown => some,
): Reply {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 20), mostInPage);
  const number = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  return {
    status: 200,
    headers: number * size < items.length ? { link: `<${next}>; rel="next"` } : {},
    body: wrap(items.slice((number - 1) * size, number * size)),
  };
}
