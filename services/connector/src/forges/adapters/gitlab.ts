import {
  Branches,
  Commits,
  type ExpandedMergeRequestSchema,
  Groups,
  MergeRequestNotes,
  type MergeRequestSchema,
  MergeRequests,
  ProjectMembers,
  Projects,
  Users,
} from '@gitbeaker/core';
import { createRequesterFn, type RequestOptions } from '@gitbeaker/requester-utils';
import type { Check } from '@synod/contracts';
import type { Line } from '../../connections/line.ts';
import { type Author, type Forge, type PullRequest, type Review, type Send, unless } from './forge.ts';

const PAGES = { perPage: 100 };
const DRAFT = 'Draft: ';
const DEVELOPER = 30;
const CHECK_STATES: Record<string, Check['state']> = {
  success: 'passed',
  failed: 'failed',
  canceled: 'failed',
  skipped: 'skipped',
};
/** GitLab's API has no reviews. It records each verdict as a note of its own making. */
const VERDICTS: Record<string, Review['verdict']> = {
  'approved this merge request': 'approved',
  'requested changes': 'changes_requested',
};

type Position = { new_path?: string; new_line?: number | null; old_line?: number | null };

export function gitlab(line: Line, send: Send, owner: string): Forge {
  const requesterFn = createRequesterFn(
    async (_resource, options) => options,
    async (endpoint, { method, headers, body, prefixUrl = '', searchParams }: RequestOptions = {}) => {
      const url = `${prefixUrl.replace(/\/$/, '')}/${endpoint}${searchParams ? `?${searchParams}` : ''}`;
      const response = await send(url, { method, headers, body });
      const answer = (await response.json()) as Record<string, unknown>;
      return { body: answer, headers: Object.fromEntries(response.headers), status: response.status };
    },
  );
  const host = line.baseUrl.replace(/\/api\/v4$/, '');
  // The line has the credential, the pace and the timeouts.
  const options = { host, requesterFn, rateLimits: {}, queryTimeout: null, camelize: false } as const;
  const [users, commits, requests] = [new Users(options), new Commits(options), new MergeRequests(options)];

  const notesOf = ({ repository, number }: PullRequest) =>
    new MergeRequestNotes(options).all(repository, number, { ...PAGES, sort: 'asc', orderBy: 'created_at' });

  async function checksOf(
    repository: string,
    request: ExpandedMergeRequestSchema,
  ): Promise<(Check & { id: string })[]> {
    const { head_pipeline: pipeline, sha } = request;
    if (!pipeline) return [];
    // A pipeline of merged results runs on a merge of the head. Until a push gets its own, the last one is shown.
    const isOfHead =
      pipeline.sha === sha ||
      (/\/(merge|train)$/.test(pipeline.ref) &&
        (await commits.show(repository, pipeline.sha)).parent_ids?.includes(sha));
    if (!isOfHead) return [];
    const query = { ...PAGES, pipelineId: pipeline.id, all: false };
    const jobs = await commits.allStatuses(repository, pipeline.sha, query);
    const whole = {
      id: `pipeline${pipeline.id}`,
      name: 'pipeline',
      state: CHECK_STATES[pipeline.status] ?? 'pending',
      summary: String(pipeline.yaml_errors ?? ''),
      url: pipeline.web_url,
    };
    const ofJobs = jobs.map(({ id, name, status, allow_failure, description, target_url }) => {
      const state = CHECK_STATES[status] ?? 'pending';
      const isOptional = (allow_failure && state === 'failed') || String(status) === 'manual';
      return {
        id: String(id),
        name,
        state: isOptional ? ('skipped' as const) : state,
        summary: description ?? '',
        url: target_url ?? null,
      };
    });
    // The pipeline speaks for what no job does: one that is yet to start, a child pipeline, or a broken file.
    return ofJobs.some(({ state }) => state === 'failed') ? ofJobs : [whole, ...ofJobs];
  }

  return {
    async checkCredential() {
      await users.showCurrentUser();
    },
    gitLogin: async () => ({ username: 'oauth2', password: line.secret ?? '', expires_at_ms: null }),

    async repositories() {
      const order = { ...PAGES, orderBy: 'id', sort: 'asc' } as const;
      const ofGroup = new Groups(options).allProjects(owner, {
        ...order,
        includeSubgroups: true,
        withShared: false,
      });
      const found =
        (await unless([404], ofGroup)) ?? (await users.allProjects<false, 'offset'>(owner, order));
      return found.map(({ path_with_namespace, topics, archived, empty_repo }) => ({
        name: path_with_namespace,
        topics: topics ?? [],
        isArchived: archived,
        isEmpty: async () => empty_repo,
      }));
    },
    defaultBranch: async (repository) => (await new Projects(options).show(repository)).default_branch,
    async branch(repository, name) {
      const found = await new Branches(options).show(repository, name);
      return { head_sha: found.commit.id, mayPush: !found.protected || found.can_push };
    },

    pullRequestsFrom: async (repository, sourceBranch) =>
      (await requests.all({ ...PAGES, projectId: repository, sourceBranch }))
        .filter(({ source_project_id, target_project_id }) => source_project_id === target_project_id)
        .map((request) => pullRequestOf(repository, request)),
    async pullRequest(repository, number) {
      const request = await requests.show(repository, number);
      const isKnown = !/^(preparing|checking|unchecked)$/.test(request.detailed_merge_status);
      return {
        ...pullRequestOf(repository, request),
        conflict: request.has_conflicts && isKnown ? 'yes' : 'no',
        checks: () => checksOf(repository, request),
      };
    },
    async open(repository, { branch, base, title, body, draft }) {
      const named = draft ? DRAFT + title : title;
      return pullRequestOf(
        repository,
        await requests.create(repository, branch, base, named, { description: inert(body) }),
      );
    },
    async rewrite({ repository, number, isDraft }, { title, body }) {
      await requests.edit(repository, number, {
        title: isDraft ? DRAFT + title : title,
        description: inert(body),
      });
    },
    async close({ repository, number }) {
      await requests.edit(repository, number, { stateEvent: 'close' });
    },
    async addLabels({ repository, number }, names) {
      const valid = names.filter((name) => !name.includes(','));
      if (valid.length > 0) await requests.edit(repository, number, { addLabels: valid.join(',') });
      return names.filter((name) => !valid.includes(name));
    },
    async addReviewers({ repository, number }, names) {
      const ids = new Map<string, number>();
      for (const username of names) for (const { id } of await users.all({ username })) ids.set(username, id);
      if (ids.size > 0) await requests.edit(repository, number, { reviewerIds: [...ids.values()] });
      return names.filter((name) => !ids.has(name));
    },

    async reviews(pull) {
      let reviews: Review[] = [];
      for (const { id, system, body, author } of await notesOf(pull)) {
        if (!system) continue;
        const verdict = VERDICTS[body];
        if (verdict) reviews.push({ id: String(id), author: authorOf(author), verdict, isStale: false });
        else if (/^added \d+ commit/.test(body)) for (const review of reviews) review.isStale = true;
        else if (body === 'unapproved this merge request')
          reviews = reviews.filter((review) => review.author.id !== author.id);
      }
      return reviews;
    },
    comments: async (pull) =>
      (await notesOf(pull))
        // An agent could repeat an internal note where everybody reads it.
        .filter(({ system, internal, confidential }) => !system && !internal && !confidential)
        .map(({ id, author, body, created_at, position }) => {
          const { new_path, new_line, old_line } = (position ?? {}) as Position;
          const place = { path: new_path ?? null, line: new_line ?? old_line ?? null };
          return { id: String(id), author: authorOf(author), at: created_at, body, ...place };
        }),
    async mayWrite({ repository }, { id }) {
      const member = new ProjectMembers(options).show(repository, id, { includeInherited: true });
      return ((await unless([404], member))?.access_level ?? 0) >= DEVELOPER;
    },
  };
}

/** GitLab obeys a line of a description such as `/merge`. Markdown shows an escaped slash as a plain one. */
function inert(body: string): string {
  return body.replace(/^([ \t]*)\/(?=\w+(\s|$))/gm, '$1\\/');
}

function pullRequestOf(repository: string, request: MergeRequestSchema): PullRequest {
  const { state } = request;
  return {
    repository,
    number: request.iid,
    url: request.web_url,
    // It is `locked` while it is being merged.
    state: state === 'merged' || state === 'closed' ? state : 'open',
    branch: request.source_branch,
    base: request.target_branch,
    head_sha: request.sha,
    body: request.description ?? '',
    isDraft: request.draft,
  };
}

function authorOf({ id, username }: { id: number; username: string }): Author {
  return { id, name: username };
}
