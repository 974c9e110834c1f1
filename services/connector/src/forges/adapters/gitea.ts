import type { Check } from '@synod/contracts';
import type { Line } from '../../connections/line.ts';
import { type Author, type Forge, type PullRequest, type Send, unless } from './forge.ts';
import {
  type Pull as CommonPull,
  commentOf,
  pullRequestOf,
  type User,
  verdictsAmong,
} from './github-like.ts';

const PAGE_SIZE = 50;
const DRAFT = 'WIP: ';
const WRITING: unknown[] = ['write', 'admin', 'owner'];
const CHECK_STATES: Record<string, Check['state']> = {
  success: 'passed',
  failure: 'failed',
  error: 'failed',
  warning: 'skipped',
  skipped: 'skipped',
};

type Repo = { full_name: string; topics?: string[] | null; archived: boolean; empty: boolean };
type Team = { id: number; units_map: Record<string, string> | null };
type Side = { label: string; sha: string; repo_id: number };
type Pull = Omit<CommonPull, 'head' | 'base'> & {
  mergeable: boolean;
  merge_base: string;
  head: Side;
  base: Side;
};
type Status = { id: number; context: string; status: string; description: string; target_url: string };
type Note = { id: number; user: User; body: string; created_at: string };
type LineNote = Note & { path: string; position: number; original_position: number };
type PullReview = {
  id: number;
  user: User;
  state: string;
  body: string;
  commit_id: string;
  dismissed: boolean;
  official: boolean;
  comments_count: number;
  submitted_at: string;
};

/** Gitea, and Forgejo, which has the same API. */
export function gitea(line: Line, send: Send, owner: string): Forge {
  const request = (method: string, path: string, body?: object): Promise<Response> =>
    send(line.baseUrl + path, {
      method,
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
  const call = async <Answer>(method: string, path: string, body?: object): Promise<Answer> =>
    (await request(method, path, body)).json() as Promise<Answer>;
  const pullPath = ({ repository, number }: PullRequest): string => `/repos/${repository}/pulls/${number}`;
  const issuePath = ({ repository, number }: PullRequest): string => `/repos/${repository}/issues/${number}`;

  /** A server may give fewer than are asked for, and only some lists have a `Link`, so this goes by their total. */
  async function all<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const paged = `${path}${path.includes('?') ? '&' : '?'}limit=${PAGE_SIZE}&page=${page}`;
      const response = await request('GET', paged);
      const found = ((await response.json()) as Item[] | null) ?? [];
      items.push(...found);
      const total = Number(response.headers.get('x-total-count') ?? Number.POSITIVE_INFINITY);
      if (found.length === 0 || items.length >= total) return items;
    }
  }

  async function submittedReviews(pull: PullRequest): Promise<PullReview[]> {
    const reviews = await all<PullReview>(`${pullPath(pull)}/reviews`);
    return reviews.filter(({ state, dismissed, user }) => state !== 'PENDING' && !dismissed && user);
  }

  async function checksOf(repository: string, sha: string): Promise<(Check & { id: string })[]> {
    const history = await all<Status>(`/repos/${repository}/commits/${sha}/statuses`);
    const latest = new Map(history.sort((a, b) => a.id - b.id).map((status) => [status.context, status]));
    return [...latest.values()].map(({ id, context, status, description, target_url }) => ({
      id: String(id),
      name: context,
      state: CHECK_STATES[status] ?? 'pending',
      summary: description,
      // Its own CI gives a path.
      url: target_url ? (URL.parse(target_url, line.baseUrl)?.href ?? null) : null,
    }));
  }

  /** For a repository's admins. It says `read` of someone whose team may write. */
  async function writesInPerson({ repository }: PullRequest, { name }: Author): Promise<boolean> {
    const path = `/repos/${repository}/collaborators/${encodeURIComponent(name)}/permission`;
    return WRITING.includes(
      (await unless([403, 404], call<{ permission: string }>('GET', path)))?.permission,
    );
  }

  /** For the team's members, and the organisation's owners. A user's repository has no teams. */
  async function writesInTeam({ repository }: PullRequest, { name }: Author): Promise<boolean> {
    const teams = (await unless([403, 404, 405], call<Team[]>('GET', `/repos/${repository}/teams`))) ?? [];
    for (const { id } of teams.filter(({ units_map }) => WRITING.includes(units_map?.['repo.code'])))
      if (await unless([403, 404], request('GET', `/teams/${id}/members/${encodeURIComponent(name)}`)))
        return true;
    return false;
  }

  /** For anybody: whether a review of theirs counts toward a merge. */
  async function hasOfficialReview(pull: PullRequest, { id }: Author): Promise<boolean> {
    const reviews = await submittedReviews(pull);
    return reviews.some(
      ({ user, official, state }) => user?.id === id && official && state !== 'REQUEST_REVIEW',
    );
  }

  return {
    checkCredential: () => call('GET', '/user'),
    gitLogin: async () => ({ username: 'synod', password: line.secret ?? '', expires_at_ms: null }),

    async repositories() {
      const found =
        (await unless([404], all<Repo>(`/orgs/${owner}/repos`))) ??
        (await all<Repo>(`/users/${owner}/repos`));
      return found.map(({ full_name, topics, archived, empty }) => ({
        name: full_name,
        topics: topics ?? [],
        isArchived: archived,
        isEmpty: async () => empty,
      }));
    },
    defaultBranch: async (repository) =>
      (await call<{ default_branch: string }>('GET', `/repos/${repository}`)).default_branch,
    async branch(repository, name) {
      type Branch = { commit: { id: string }; protected: boolean; user_can_push: boolean };
      const found = await call<Branch>('GET', `/repos/${repository}/branches/${encodeURIComponent(name)}`);
      return { head_sha: found.commit.id, mayPush: !found.protected || found.user_can_push };
    },

    // It cannot list by branch, and a repository's closed ones may be very many.
    async pullRequestsFrom(repository, branch) {
      const pulls = `/repos/${repository}/pulls`;
      const open = await all<Pull>(`${pulls}?state=open`);
      const closed = await call<Pull[]>('GET', `${pulls}?state=closed&sort=recentupdate&limit=10`);
      return [...open, ...closed]
        .filter(({ head, base }) => head.label === branch && head.repo_id === base.repo_id)
        .map((pull) => pullOf(repository, pull));
    },
    async pullRequest(repository, number) {
      const pull = await call<Pull>('GET', `/repos/${repository}/pulls/${number}`);
      // Neither is a draft mergeable, nor one that is being checked.
      const mayClash = !pull.mergeable && !pull.draft && pull.merge_base !== pull.base.sha;
      return {
        ...pullOf(repository, pull),
        conflict: mayClash ? 'perhaps' : 'no',
        checks: () => checksOf(repository, pull.head.sha),
      };
    },
    async open(repository, { branch, base, title, body, draft }) {
      const wanted = { head: branch, base, title: draft ? DRAFT + title : title, body };
      return pullOf(repository, await call('POST', `/repos/${repository}/pulls`, wanted));
    },
    rewrite: (pull, { title, body }) =>
      call('PATCH', pullPath(pull), { title: pull.isDraft ? DRAFT + title : title, body }),
    close: (pull) => call('PATCH', pullPath(pull), { state: 'closed' }),
    async addLabels(pull, labels) {
      const now = await call<{ name: string }[]>('POST', `${issuePath(pull)}/labels`, { labels });
      return labels.filter((label) => !now.some(({ name }) => name === label));
    },
    async addReviewers(pull, names) {
      const unknown: string[] = [];
      for (const name of names) {
        const [, team] = name.split('/');
        const wanted = team ? { team_reviewers: [team] } : { reviewers: [name] };
        const asked = await unless(
          [404, 422],
          request('POST', `${pullPath(pull)}/requested_reviewers`, wanted),
        );
        if (!asked) unknown.push(name);
      }
      return unknown;
    },

    reviews: async (pull) => verdictsAmong(await submittedReviews(pull), pull),
    async comments(pull) {
      const talk = await call<Note[]>('GET', `${issuePath(pull)}/comments`);
      const comments = talk.map((note) => commentOf(String(note.id), note, note.created_at));
      for (const review of await submittedReviews(pull)) {
        comments.push(commentOf(`r${review.id}`, review, review.submitted_at));
        if (review.comments_count === 0) continue;
        for (const note of await call<LineNote[]>('GET', `${pullPath(pull)}/reviews/${review.id}/comments`))
          comments.push({
            ...commentOf(String(note.id), note, note.created_at),
            path: note.path,
            line: note.position || note.original_position,
          });
      }
      return comments;
    },
    // No one question settles it, and Gitea answers each of them only to some.
    mayWrite: async (pull, author) =>
      (await writesInPerson(pull, author)) ||
      (await writesInTeam(pull, author)) ||
      hasOfficialReview(pull, author),
  };
}

/** A side's `ref` stops naming its branch once that is deleted, and its `label` does not. */
function pullOf(repository: string, { head, base, ...pull }: Pull): PullRequest {
  return pullRequestOf(repository, {
    ...pull,
    head: { ref: head.label, sha: head.sha },
    base: { ref: base.label },
  });
}
