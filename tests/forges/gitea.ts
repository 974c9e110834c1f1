import { setTimeout as sleep } from 'node:timers/promises';
import { startGitea } from '../servers/index.ts';
import { OWNER, type People, type SeenPull, startFront, type TestForge } from './forge.ts';

type Named = { name: string; login: string };
type Pull = Omit<SeenPull, 'labels'> & {
  merged: boolean;
  labels: Named[];
  requested_reviewers: Named[] | null;
};

const CHECK_STATES = { pending: 'pending', passed: 'success', failed: 'failure' };

export interface GiteaForge extends TestForge {
  /** Lets `stranger` write to one repository, and makes Synod's user its admin. Otherwise that may only write. */
  invite(repository: string): Promise<void>;
  turnOffPullRequests(repository: string): Promise<void>;
  stop(): Promise<void>;
}

/** Gitea tries each push's merge in the background. Only its refusal to merge tells that it is still at it. */
export async function mergeOnGitea(post: (wish: object) => Promise<unknown>): Promise<void> {
  const isBusy = (error: Error): Promise<true> =>
    error.message.includes('try again later') ? sleep(100, true) : Promise.reject(error);
  while (await post({ Do: 'merge', force_merge: true }).catch(isBusy));
}

/** A real Gitea, behind a proxy. It has no rate limits of its own, so they are the proxy's. */
export async function startGiteaForge({
  mostInPage = 50,
}: {
  mostInPage?: number;
} = {}): Promise<GiteaForge> {
  const { server, admin, addUser } = await startGitea();
  const [bot, writer, stranger] = [await addUser('bot'), await addUser('writer'), await addUser('stranger')];
  const users = { writer, stranger };
  const { api } = admin;
  await api('POST', '/orgs', { username: OWNER });
  await api('POST', `/orgs/${OWNER}/labels`, { name: 'deps', color: '#000000' });
  const team = {
    name: 'writers',
    permission: 'write',
    includes_all_repositories: true,
    units: ['repo.code', 'repo.issues', 'repo.pulls'],
  };
  const { id } = await api('POST', `/orgs/${OWNER}/teams`, team);
  for (const { name } of [bot, writer]) await api('PUT', `/teams/${id}/members/${name}`);

  const front = await startFront(async ({ method, url, headers, body }) => {
    // As its own MAX_RESPONSE_ITEMS does.
    if (url.searchParams.has('page')) url.searchParams.set('limit', String(mostInPage));
    const response = await fetch(server.url + url.pathname + url.search, {
      method,
      headers: { authorization: headers.authorization ?? '', 'content-type': 'application/json' },
      body: body || undefined,
    });
    const [total, text] = [response.headers.get('x-total-count'), await response.text()];
    return {
      status: response.status,
      headers: total === null ? undefined : { 'x-total-count': total },
      body: text ? JSON.parse(text) : undefined,
    };
  });

  const people: People = {
    async addRepository(repository, { topics, archived, empty } = {}) {
      await api('POST', `/orgs/${OWNER}/repos`, {
        name: repository.split('/')[1],
        auto_init: !empty,
        default_branch: 'main',
      });
      if (topics) await api('PUT', `/repos/${repository}/topics`, { topics });
      if (archived) await api('PATCH', `/repos/${repository}`, { archived });
    },
    removeRepository: (repository) => api('DELETE', `/repos/${repository}`),
    async push(repository, branch, path) {
      const branches = await api<Named[]>('GET', `/repos/${repository}/branches`);
      const place = branches.some(({ name }) => name === branch) ? { branch } : { new_branch: branch };
      const file = { ...place, content: btoa(`${branch}\n`) };
      return (
        await writer.api<{ commit: { sha: string } }>('POST', `/repos/${repository}/contents/${path}`, file)
      ).commit.sha;
    },
    protect: (repository, rule_name) => api('POST', `/repos/${repository}/branch_protections`, { rule_name }),
    open: (repository, head) =>
      writer.api('POST', `/repos/${repository}/pulls`, { head, base: 'main', title: 'By hand' }),
    pulls: async (repository) =>
      (await api<Pull[]>('GET', `/repos/${repository}/pulls?state=all&sort=oldest`)).map((pull) => ({
        ...pull,
        state: pull.merged ? 'merged' : pull.state,
        labels: pull.labels.map(({ name }) => name),
        reviewers: (pull.requested_reviewers ?? []).map(({ login }) => login),
      })),
    check: (repository, sha, context, state) =>
      api('POST', `/repos/${repository}/statuses/${sha}`, {
        context,
        state: CHECK_STATES[state],
        description: `It is ${state}.`,
        target_url: 'https://ci.example/1',
      }),
    review: (repository, number, by, verdict, body, path) =>
      users[by].api('POST', `/repos/${repository}/pulls/${number}/reviews`, {
        body,
        event: verdict === 'approved' ? 'APPROVED' : 'REQUEST_CHANGES',
        comments: path ? [{ path, new_position: 1, body: 'On the line.' }] : [],
      }),
    comment: (repository, number, by, body) =>
      users[by].api('POST', `/repos/${repository}/issues/${number}/comments`, { body }),
    merge: (repository, number) =>
      mergeOnGitea((wish) => api('POST', `/repos/${repository}/pulls/${number}/merge`, wish)),
  };

  return {
    front,
    people,
    settings: { type: 'gitea', url: front.url },
    secret: bot.token,
    expiredSecret: 'f'.repeat(40),
    rateLimits: () => [{ status: 429, headers: { 'retry-after': '60' } }, { status: 429 }],
    async invite(repository) {
      await api('PUT', `/repos/${repository}/collaborators/${stranger.name}`, { permission: 'write' });
      await api('PUT', `/repos/${repository}/collaborators/${bot.name}`, { permission: 'admin' });
    },
    turnOffPullRequests: (repository) => api('PATCH', `/repos/${repository}`, { has_pull_requests: false }),
    async stop() {
      front.stop();
      await server.stop();
    },
  };
}
