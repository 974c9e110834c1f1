import type { Check } from '@synod/contracts';
import type { Line } from '../../connections/line.ts';
import { type Forge, type PullRequest, type Send, unless } from './forge.ts';
import type { Installation } from './github-app.ts';
import { commentOf, pullRequestOf, verdictsAmong } from './github-like.ts';
import { octokit } from './octokit.ts';

const PAGE_SIZE = 100;
const STATUS_STATES: Record<string, Check['state']> = { success: 'passed', pending: 'pending' };
/** Any other conclusion is a failure. */
const CONCLUSIONS: Record<string, Check['state']> = {
  success: 'passed',
  neutral: 'skipped',
  skipped: 'skipped',
  stale: 'pending',
  // It waits for a person, and no change of the code would help.
  action_required: 'pending',
};

type Page = { page: number; per_page: number };
type Repo = { full_name: string; topics?: string[]; archived?: boolean; size?: number };

/** Each page's data. */
async function pages<Data>(
  get: (page: Page) => Promise<{ data: Data; headers: { link?: string } }>,
): Promise<Data[]> {
  const found: Data[] = [];
  for (let page = 1; ; page++) {
    const { data, headers } = await get({ page, per_page: PAGE_SIZE });
    found.push(data);
    // A full page keeps its ETag when a further one begins, and so its remembered `Link` may be out of date.
    const isFull = Array.isArray(data) && data.length === PAGE_SIZE;
    if (!isFull && !headers.link?.includes('rel="next"')) return found;
  }
}

/** GitHub and GitHub Enterprise Server, with a token or as an App. */
export function github(line: Line, send: Send, owner: string, app?: Installation): Forge {
  const api = octokit(line.baseUrl, send, app && (async () => (await app.token()).token));

  async function ownedRepositories(): Promise<Repo[]> {
    if (app) {
      const granted = await pages((page) => api('GET /installation/repositories', page));
      return granted.flatMap(({ repositories }) => repositories);
    }
    const ofOrg = pages((page) => api('GET /orgs/{org}/repos', { org: owner, sort: 'full_name', ...page }));
    const found = await unless([404], ofOrg);
    if (found) return found.flat();
    // A user's list has only public ones.
    const open = await pages((page) => api('GET /users/{username}/repos', { username: owner, ...page }));
    const others = await pages((page) =>
      api('GET /user/repos', { affiliation: 'owner,collaborator', ...page }),
    );
    return [...open.flat(), ...others.flat()];
  }

  async function checksOf(repository: string, ref: string): Promise<(Check & { id: string })[]> {
    const commit = { ...partsOf(repository), ref };
    const runs = await pages((page) =>
      api('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', { ...commit, ...page }),
    );
    const combined = await pages((page) =>
      api('GET /repos/{owner}/{repo}/commits/{ref}/status', { ...commit, ...page }),
    );
    const all = runs.flatMap(({ check_runs }) => check_runs);
    return [
      ...all
        // A workflow that is started again cancels its earlier run, which stays in the list.
        .filter(
          (run) =>
            run.conclusion !== 'cancelled' || !all.some(({ name, id }) => name === run.name && id > run.id),
        )
        .map(({ id, name, conclusion, output, html_url }) => ({
          id: `run${id}`,
          name,
          state: conclusion === null ? 'pending' : (CONCLUSIONS[conclusion] ?? 'failed'),
          summary: [output.title, output.summary].filter(Boolean).join('\n'),
          url: html_url,
        })),
      ...combined
        .flatMap(({ statuses }) => statuses)
        .map(({ id, context, state, description, target_url }) => ({
          id: String(id),
          name: context,
          state: STATUS_STATES[state] ?? 'failed',
          summary: description ?? '',
          url: target_url,
        })),
    ];
  }

  const reviewsOf = async (pull: PullRequest) =>
    (
      await pages((page) =>
        api('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', { ...at(pull), ...page }),
      )
    ).flat();

  return {
    async checkCredential() {
      await (app ? app.asApp('GET /app') : api('GET /user'));
    },
    async gitLogin(repository, access) {
      const minted = await app?.gitToken(partsOf(repository).repo, access);
      const password = minted?.token ?? line.secret ?? '';
      return { username: 'x-access-token', password, expires_at_ms: minted?.expires_at_ms ?? null };
    },

    repositories: async () =>
      (await ownedRepositories()).map(({ full_name, topics = [], archived = false, size }) => ({
        name: full_name,
        topics,
        isArchived: archived,
        // The size is also 0 for one that is small or new.
        isEmpty: async () =>
          !size &&
          (await api('GET /repos/{owner}/{repo}/branches', { ...partsOf(full_name), per_page: 1 })).data
            .length === 0,
      })),
    defaultBranch: async (repository) =>
      (await api('GET /repos/{owner}/{repo}', partsOf(repository))).data.default_branch,
    async branch(repository, branch) {
      const { data } = await api('GET /repos/{owner}/{repo}/branches/{branch}', {
        ...partsOf(repository),
        branch,
      });
      // `protected` is also true under a ruleset, which may ask for no more than signed commits.
      return { head_sha: data.commit.sha, mayPush: !(data.protected && data.protection.enabled) };
    },

    async pullRequestsFrom(repository, branch) {
      const query = { ...partsOf(repository), head: `${owner}:${branch}`, state: 'all' } as const;
      const found = await pages((page) => api('GET /repos/{owner}/{repo}/pulls', { ...query, ...page }));
      return found
        .flat()
        .filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id)
        .map((pull) => pullRequestOf(repository, pull));
    },
    async pullRequest(repository, number) {
      const { data } = await api('GET /repos/{owner}/{repo}/pulls/{pull_number}', at({ repository, number }));
      return {
        ...pullRequestOf(repository, data),
        conflict: data.mergeable === false ? 'yes' : 'no',
        checks: () => checksOf(repository, data.head.sha),
      };
    },
    async open(repository, { branch, ...wanted }) {
      const { data } = await api('POST /repos/{owner}/{repo}/pulls', {
        ...partsOf(repository),
        head: branch,
        ...wanted,
      });
      return pullRequestOf(repository, data);
    },
    async rewrite(pull, text) {
      await api('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', { ...at(pull), ...text });
    },
    async close(pull) {
      await api('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', { ...at(pull), state: 'closed' });
    },
    async addLabels({ repository, number }, labels) {
      const issue = { ...partsOf(repository), issue_number: number };
      await api('POST /repos/{owner}/{repo}/issues/{issue_number}/labels', { ...issue, labels });
      return [];
    },
    async addReviewers(pull, names) {
      const ask = (some: string[]): Promise<unknown> =>
        unless(
          [422],
          api('POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers', {
            ...at(pull),
            reviewers: some.filter((name) => !name.includes('/')),
            team_reviewers: some.flatMap((name) => name.split('/')[1] ?? []),
          }),
        );
      if (await ask(names)) return [];
      // One wrong name has them all refused.
      const unknown: string[] = [];
      for (const name of names) if (names.length === 1 || !(await ask([name]))) unknown.push(name);
      return unknown;
    },

    reviews: async (pull) => verdictsAmong(await reviewsOf(pull), pull),
    async comments(pull) {
      const issue = { ...partsOf(pull.repository), issue_number: pull.number };
      const talk = await pages((page) =>
        api('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...issue, ...page }),
      );
      const onLines = await pages((page) =>
        api('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', { ...at(pull), ...page }),
      );
      const reviews = await reviewsOf(pull);
      const voided = new Set(
        reviews.filter(({ state }) => /^(PENDING|DISMISSED)$/.test(state)).map(({ id }) => id),
      );
      return [
        ...talk.flat().map((note) => commentOf(`i${note.id}`, note, note.created_at)),
        ...reviews
          .filter(({ id }) => !voided.has(id))
          .map((review) => commentOf(`r${review.id}`, review, review.submitted_at ?? '')),
        ...onLines
          .flat()
          .filter(({ pull_request_review_id }) => !voided.has(pull_request_review_id ?? 0))
          .map((note) => ({
            ...commentOf(`l${note.id}`, note, note.created_at),
            path: note.path,
            line: note.line ?? note.original_line ?? null,
          })),
      ];
    },
    async mayWrite({ repository }, { name }) {
      const user = { ...partsOf(repository), username: name };
      const found = await unless(
        [404],
        api('GET /repos/{owner}/{repo}/collaborators/{username}/permission', user),
      );
      return found?.data.permission === 'write' || found?.data.permission === 'admin';
    },
  };
}

function partsOf(repository: string): { owner: string; repo: string } {
  const [owner = '', ...rest] = repository.split('/');
  return { owner, repo: rest.join('/') };
}

function at(pull: Pick<PullRequest, 'repository' | 'number'>): {
  owner: string;
  repo: string;
  pull_number: number;
} {
  return { ...partsOf(pull.repository), pull_number: pull.number };
}
