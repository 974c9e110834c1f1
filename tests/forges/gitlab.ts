import { OWNER, type Reply, type Request, startFront, type TestForge } from './forge.ts';
import {
  type Entry,
  found,
  hasConflict,
  headOf,
  Model,
  type Pull,
  page,
  type Repo,
  router,
  timeOf,
  USER_IDS,
} from './model.ts';

const TOKEN = 'glpat-standInStandInStandIn';
const DRAFT = /^Draft: /;
const STATUSES = { pending: 'running', passed: 'success', failed: 'failed' };
const SYSTEM_NOTES = {
  approved: 'approved this merge request',
  changes_requested: 'requested changes',
  push: 'added 1 commit',
};

const ok = (body: unknown, status = 200): Reply => ({ status, body });

/** A stand-in for GitLab, written from the reference of its REST API. It is not GitLab. */
export async function startGitLab({
  now = Date.now,
  mostInPage = 100,
}: {
  now?(): number;
  mostInPage?: number;
} = {}): Promise<TestForge> {
  const people = new Model();
  const api = apiOf(people, mostInPage);
  const expired = { error: 'invalid_token', error_description: 'Token is expired.' };
  const front = await startFront((request) =>
    request.headers.authorization === `Bearer ${TOKEN}` ? api(request) : ok(expired, 401),
  );
  const quota = (): Record<string, string> => ({
    date: new Date(now()).toUTCString(),
    'ratelimit-limit': '2000',
    'ratelimit-remaining': '0',
    'ratelimit-reset': String(Math.floor(now() / 1000) + 60),
    'retry-after': '60',
  });
  return {
    front,
    people,
    settings: { type: 'gitlab', url: front.url },
    secret: TOKEN,
    expiredSecret: 'glpat-expiredExpiredExpired',
    // The limits of single endpoints come without headers.
    rateLimits: () => [
      { status: 429, headers: quota() },
      { status: 429, body: { message: { error: 'This endpoint has been requested too many times.' } } },
    ],
  };
}

/** A line of a description that is a quick action is obeyed. */
function describe(pull: Pull, { title = pull.title, description = pull.body }): Pull {
  if (/^\/merge\s*$/m.test(description)) pull.state = 'merged';
  return Object.assign(pull, { title, body: description, draft: DRAFT.test(title) });
}

function requestOf(repo: Repo, pull: Pull, { url }: Request): object {
  const { number, state, title, body, draft, branch, base } = pull;
  // Until a push has a pipeline, the one before it is shown.
  const sha = repo.checks.at(-1)?.sha;
  const states = repo.checks.filter((check) => check.sha === sha).map((check) => check.state);
  const worst = (['pending', 'failed', 'passed'] as const).find((each) => states.includes(each));
  return {
    iid: number,
    title,
    draft,
    description: body,
    web_url: `${url.origin}/${repo.name}/-/merge_requests/${number}`,
    state: state === 'open' ? 'opened' : state,
    source_branch: branch,
    target_branch: base,
    source_project_id: 1,
    target_project_id: 1,
    sha: headOf(repo, pull),
    has_conflicts: hasConflict(repo, pull),
    detailed_merge_status: hasConflict(repo, pull) ? 'conflict' : 'mergeable',
    head_pipeline: worst
      ? { id: 1, sha, ref: branch, status: STATUSES[worst], web_url: 'https://ci.example/1' }
      : null,
  };
}

/** A review is its text as a note, and its verdict as one by the system. */
function notesOf(entry: Entry): object[] {
  const { id, by, kind, body, path } = entry;
  const note = { author: { id: USER_IDS[by], username: by }, created_at: timeOf(entry) };
  return [
    ...(body
      ? [
          {
            ...note,
            id: 2 * id,
            system: false,
            body,
            ...(path && { position: { new_path: path, new_line: 1 } }),
          },
        ]
      : []),
    ...(kind === 'comment' ? [] : [{ ...note, id: 2 * id + 1, system: true, body: SYSTEM_NOTES[kind] }]),
  ];
}

function apiOf(model: Model, mostInPage: number): (request: Request) => Reply {
  const repoAt = ({ id = '' }: Record<string, string>): Repo => model.repo(id);
  const pullAt = ({ id = '', iid = '' }: Record<string, string>): Pull => model.pull(id, iid);
  const at = '/projects/:id';

  return router(
    '/api/v4',
    {
      'GET /user': () => ok({ id: USER_IDS.bot, username: 'bot' }),
      'GET /users': (_path, _body, { url }) => {
        const id = USER_IDS[url.searchParams.get('username') ?? ''];
        return ok(id ? [{ id }] : []);
      },
      [`GET /groups/${OWNER}/projects`]: (_path, _body, request) => {
        const projects = [...model.repos.values()].map(({ name, topics, archived, empty }) => ({
          path_with_namespace: name,
          topics,
          archived,
          empty_repo: empty,
        }));
        return page(request, projects, mostInPage);
      },
      [`GET ${at}`]: (path) => ok({ path_with_namespace: repoAt(path).name, default_branch: 'main' }),
      [`GET ${at}/repository/branches/:branch`]: (path) => {
        const { sha, isProtected } = found(repoAt(path).branches.get(path.branch ?? ''));
        return ok({ commit: { id: sha }, protected: isProtected, can_push: !isProtected });
      },
      [`GET ${at}/merge_requests`]: (path, _body, request) => {
        const pulls = repoAt(path).pulls.filter(
          ({ branch }) => branch === request.url.searchParams.get('source_branch'),
        );
        return page(
          request,
          pulls.map((pull) => requestOf(repoAt(path), pull, request)),
          mostInPage,
        );
      },
      [`POST ${at}/merge_requests`]: (path, body, request) => {
        const pull = model.addPull(repoAt(path), {
          branch: body.source_branch,
          base: body.target_branch,
          title: '',
          body: '',
          draft: false,
        });
        if (!pull)
          return ok({ message: ['Another open merge request already exists for this source branch'] }, 409);
        return ok(requestOf(repoAt(path), describe(pull, body), request), 201);
      },
      [`GET ${at}/merge_requests/:iid`]: (path, _body, request) =>
        ok(requestOf(repoAt(path), pullAt(path), request)),
      [`PUT ${at}/merge_requests/:iid`]: (path, body, request) => {
        const pull = describe(pullAt(path), body);
        if (body.state_event === 'close') pull.state = 'closed';
        if (body.add_labels) pull.labels = [...new Set([...pull.labels, ...body.add_labels.split(',')])];
        if (body.reviewer_ids)
          pull.reviewers = Object.keys(USER_IDS).filter((name) => body.reviewer_ids.includes(USER_IDS[name]));
        return ok(requestOf(repoAt(path), pull, request));
      },
      [`GET ${at}/merge_requests/:iid/notes`]: (path, _body, request) => {
        const notes = pullAt(path).entries.flatMap(notesOf);
        return page(
          request,
          request.url.searchParams.get('sort') === 'asc' ? notes : notes.reverse(),
          mostInPage,
        );
      },
      [`GET ${at}/repository/commits/:sha/statuses`]: (path, _body, request) => {
        const statuses = repoAt(path)
          .checks.filter(({ sha }) => sha === path.sha)
          .map(({ id, name, state }) => ({
            id,
            name,
            status: STATUSES[state],
            allow_failure: false,
            description: `It is ${state}.`,
            target_url: 'https://ci.example/1',
          }));
        return page(request, statuses, mostInPage);
      },
      [`GET ${at}/members/all/:user`]: ({ user }) =>
        ok({ access_level: Number(user) === USER_IDS.stranger ? 20 : 30 }),
    },
    { message: '404 Not found' },
  );
}
