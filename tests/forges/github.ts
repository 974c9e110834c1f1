import { createHash, generateKeyPairSync, type KeyObject, verify } from 'node:crypto';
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

const HOUR_MS = 3_600_000;
const HOURLY_LIMIT = 5000;
const POINTS_A_MINUTE = 900;
const MOST_IN_PAGE = 100;
const APP_ID = 41;
const TOKEN = 'ghp_standInStandInStandIn';

export interface GitHubOptions {
  now?(): number;
  /** It then takes an App's key in place of a token. */
  asApp?: boolean;
  /** Of repositories. */
  mostInPage?: number;
}

export interface GitHub extends TestForge {
  people: Model;
  /** By token: what each that it has given an App was asked to open. */
  minted: Map<string, { expires_at_ms: number; repositories?: string[]; permissions?: object }>;
  /** `counted` leaves out the answers 304, as the hourly limit does. `refused` is for either limit. */
  usage: { counted: number; refused: number; mostPointsInMinute: number };
}

const pem = (key: KeyObject): string => String(key.export({ type: 'pkcs1', format: 'pem' }));
const newKeys = (): { publicKey: KeyObject; privateKey: KeyObject } =>
  generateKeyPairSync('rsa', { modulusLength: 2048 });
const ok = (body: unknown, status = 200): Reply => ({ status, body });
const userOf = (login: string): object => ({ login, id: USER_IDS[login] });

/** A stand-in for GitHub Enterprise Server, written from the reference of GitHub's REST API. It is not GitHub. */
export async function startGitHub({
  now = Date.now,
  asApp = false,
  mostInPage = MOST_IN_PAGE,
}: GitHubOptions = {}): Promise<GitHub> {
  const people = new Model();
  const minted: GitHub['minted'] = new Map();
  const usage = { counted: 0, refused: 0, mostPointsInMinute: 0 };
  const keys = asApp ? newKeys() : undefined;
  const hour = { endsAtMs: 0, used: 0 };
  let minute: { atMs: number; points: number }[] = [];

  const asAppItself = router(
    '/api/v3',
    {
      'GET /app': () => ok({ id: APP_ID, slug: 'synod' }),
      [`GET /orgs/${OWNER}/installation`]: () =>
        ok({ id: 7, permissions: { contents: 'write', pull_requests: 'write' } }),
      'POST /app/installations/7/access_tokens': (_path, body) => {
        if (body.repositories?.some((name: string) => !people.repos.has(`${OWNER}/${name}`)))
          return ok(
            {
              message:
                'There is at least one repository that does not exist or is not accessible to the parent installation.',
            },
            422,
          );
        const [token, expires_at_ms] = [`ghs_standIn${minted.size}StandIn`, now() + HOUR_MS];
        minted.set(token, { ...body, expires_at_ms });
        return ok({ token, expires_at: new Date(expires_at_ms).toISOString() }, 201);
      },
    },
    { message: 'Not Found' },
  );
  const api = apiOf(people, mostInPage);

  function isSignedByApp(token: string): boolean {
    const [header, claims = '', signature] = token.split('.');
    if (!keys || !signature) return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString());
    const isInTime = iat * 1000 <= now() && now() < exp * 1000 && exp * 1000 <= now() + 600_000;
    const isSigned = verify(
      'sha256',
      Buffer.from(`${header}.${claims}`),
      keys.publicKey,
      Buffer.from(signature, 'base64url'),
    );
    return isSigned && isInTime && String(iss) === String(APP_ID);
  }

  const quota = (remaining: number, endsAtMs: number): Record<string, string> => ({
    date: new Date(now()).toUTCString(),
    'x-ratelimit-limit': String(HOURLY_LIMIT),
    'x-ratelimit-remaining': String(remaining),
    'x-ratelimit-reset': String(Math.floor(endsAtMs / 1000)),
  });
  const primary = (endsAtMs: number): Reply => ({
    status: 403,
    headers: quota(0, endsAtMs),
    body: { message: 'API rate limit exceeded for user ID 1.' },
  });
  const secondary = { status: 403, body: { message: 'You have exceeded a secondary rate limit.' } };

  function answer(request: Request): Reply {
    const token = request.headers.authorization?.replace(/^(bearer|token) /i, '') ?? '';
    if (isSignedByApp(token)) return asAppItself(request);
    const isValid = keys ? (minted.get(token)?.expires_at_ms ?? 0) > now() : token === TOKEN;
    if (!isValid) return ok({ message: 'Bad credentials' }, 401);

    minute = [
      ...minute.filter(({ atMs }) => atMs > now() - 60_000),
      { atMs: now(), points: request.method === 'GET' ? 1 : 5 },
    ];
    const points = minute.reduce((sum, call) => sum + call.points, 0);
    usage.mostPointsInMinute = Math.max(usage.mostPointsInMinute, points);
    if (now() >= hour.endsAtMs) Object.assign(hour, { endsAtMs: now() - (now() % 1000) + HOUR_MS, used: 0 });
    if (points > POINTS_A_MINUTE || hour.used === HOURLY_LIMIT) {
      usage.refused++;
      return points > POINTS_A_MINUTE ? secondary : primary(hour.endsAtMs);
    }

    const reply = api(request);
    const etag = `W/"${createHash('sha1')
      .update(token + JSON.stringify(reply.body))
      .digest('hex')}"`;
    if (request.headers['if-none-match'] === etag)
      return { status: 304, headers: { etag, ...quota(HOURLY_LIMIT - hour.used, hour.endsAtMs) } };
    usage.counted++;
    return {
      ...reply,
      headers: { ...reply.headers, etag, ...quota(HOURLY_LIMIT - ++hour.used, hour.endsAtMs) },
    };
  }

  const front = await startFront(answer);
  return {
    front,
    people,
    minted,
    usage,
    settings: { type: 'github', url: front.url, app_id: keys && APP_ID },
    secret: keys ? pem(keys.privateKey) : TOKEN,
    expiredSecret: keys ? pem(newKeys().privateKey) : 'ghp_expiredExpiredExpired',
    rateLimits: () => [
      primary(now() + 60_000),
      secondary,
      { ...secondary, status: 429, headers: { 'retry-after': '60' } },
    ],
  };
}

function pullOf(repo: Repo, pull: Pull, { url }: Request): object {
  const { number, state, title, body, draft, branch, base } = pull;
  return {
    number,
    title,
    body,
    draft,
    html_url: `${url.origin}/${repo.name}/pull/${number}`,
    state: state === 'open' ? 'open' : 'closed',
    merged_at: state === 'merged' ? '2030-01-02T00:00:00Z' : null,
    mergeable: state === 'open' ? !hasConflict(repo, pull) : null,
    head: { ref: branch, sha: headOf(repo, pull), repo: { id: 1 } },
    base: { ref: base, repo: { id: 1 } },
  };
}

function noteOf(entry: Entry): object {
  return { id: entry.id, user: userOf(entry.by), body: entry.body, created_at: timeOf(entry) };
}

function apiOf(model: Model, mostInPage: number): (request: Request) => Reply {
  const repoAt = ({ owner, repo }: Record<string, string>): Repo => model.repo(`${owner}/${repo}`);
  const pullAt = (path: Record<string, string>): Pull => model.pull(repoAt(path).name, path.number ?? '');
  const checksAt = (path: Record<string, string>, areRuns: boolean): Repo['checks'] =>
    // Both of GitHub's kinds of checks are shown: one whose name has a slash is a commit status.
    repoAt(path).checks.filter(({ sha, name }) => sha === path.sha && name.includes('/') !== areRuns);
  const listed = (): object[] =>
    [...model.repos.values()].map(({ name, topics, archived }) => ({
      full_name: name,
      topics,
      archived,
      size: 0,
    }));
  const invalid = (message: string): Reply =>
    ok({ message: 'Validation Failed', errors: [{ message }] }, 422);
  const at = '/repos/:owner/:repo';

  return router(
    '/api/v3',
    {
      'GET /user': () => ok(userOf('bot')),
      [`GET /orgs/${OWNER}/repos`]: (_path, _body, request) => page(request, listed(), mostInPage),
      'GET /installation/repositories': (_path, _body, request) =>
        page(request, listed(), mostInPage, (repositories) => ({ repositories })),
      [`GET ${at}`]: (path) => ok({ full_name: repoAt(path).name, default_branch: 'main' }),
      [`GET ${at}/branches`]: (path, _body, request) =>
        page(
          request,
          [...repoAt(path).branches.keys()].map((name) => ({ name })),
          MOST_IN_PAGE,
        ),
      [`GET ${at}/branches/:branch`]: (path) => {
        const { sha, isProtected } = found(repoAt(path).branches.get(path.branch ?? ''));
        return ok({ commit: { sha }, protected: isProtected, protection: { enabled: isProtected } });
      },
      [`GET ${at}/pulls`]: (path, _body, request) => {
        const pulls = repoAt(path).pulls.filter(
          ({ branch }) => `${path.owner}:${branch}` === request.url.searchParams.get('head'),
        );
        return page(
          request,
          pulls.map((pull) => pullOf(repoAt(path), pull, request)),
          MOST_IN_PAGE,
        );
      },
      [`POST ${at}/pulls`]: (path, { head, base, title, body, draft }, request) => {
        const pull = model.addPull(repoAt(path), { branch: head, base, title, body, draft });
        return pull
          ? ok(pullOf(repoAt(path), pull, request), 201)
          : invalid(`A pull request already exists for ${head}.`);
      },
      [`GET ${at}/pulls/:number`]: (path, _body, request) => ok(pullOf(repoAt(path), pullAt(path), request)),
      [`PATCH ${at}/pulls/:number`]: (path, body, request) =>
        ok(pullOf(repoAt(path), Object.assign(pullAt(path), body), request)),
      [`POST ${at}/issues/:number/labels`]: (path, { labels }) => {
        pullAt(path).labels = [...new Set([...pullAt(path).labels, ...labels])];
        return ok(pullAt(path).labels.map((name) => ({ name })));
      },
      [`POST ${at}/pulls/:number/requested_reviewers`]: (path, { reviewers }, request) => {
        if (reviewers.some((name: string) => name !== 'writer'))
          return invalid('Reviews may only be requested from collaborators.');
        return ok(pullOf(repoAt(path), Object.assign(pullAt(path), { reviewers }), request), 201);
      },
      [`GET ${at}/commits/:sha/check-runs`]: (path, _body, request) => {
        const runs = checksAt(path, true).map(({ id, name, state }) => ({
          id,
          name,
          status: state === 'pending' ? 'in_progress' : 'completed',
          conclusion: { pending: null, passed: 'success', failed: 'failure' }[state],
          output: { title: null, summary: `It is ${state}.` },
          html_url: 'https://ci.example/1',
        }));
        return page(request, runs, MOST_IN_PAGE, (check_runs) => ({ total_count: runs.length, check_runs }));
      },
      [`GET ${at}/commits/:sha/status`]: (path, _body, request) => {
        const all = checksAt(path, false).map(({ id, name, state }) => ({
          id,
          context: name,
          state: { pending: 'pending', passed: 'success', failed: 'failure' }[state],
          description: `It is ${state}.`,
          target_url: 'https://ci.example/1',
        }));
        return page(request, all, MOST_IN_PAGE, (statuses) => ({ total_count: all.length, statuses }));
      },
      [`GET ${at}/pulls/:number/reviews`]: (path, _body, request) => {
        const reviews = pullAt(path)
          .entries.filter(({ kind }) => kind === 'approved' || kind === 'changes_requested')
          .map((entry) => ({
            ...noteOf(entry),
            state: entry.kind.toUpperCase(),
            commit_id: entry.sha,
            submitted_at: timeOf(entry),
          }));
        return page(request, reviews, MOST_IN_PAGE);
      },
      [`GET ${at}/pulls/:number/comments`]: (path, _body, request) => {
        const onLines = pullAt(path).entries.filter((entry) => entry.path);
        return page(
          request,
          onLines.map((entry) => ({
            ...noteOf(entry),
            path: entry.path,
            line: 1,
            pull_request_review_id: entry.id - 1,
          })),
          MOST_IN_PAGE,
        );
      },
      [`GET ${at}/issues/:number/comments`]: (path, _body, request) =>
        page(
          request,
          pullAt(path)
            .entries.filter((entry) => entry.kind === 'comment' && !entry.path)
            .map(noteOf),
          MOST_IN_PAGE,
        ),
      [`GET ${at}/collaborators/:name/permission`]: ({ name }) =>
        ok({ permission: name === 'stranger' ? 'read' : 'write' }),
    },
    { message: 'Not Found' },
  );
}
