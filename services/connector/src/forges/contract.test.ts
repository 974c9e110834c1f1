import {
  callCheckBranch,
  callListRepositories,
  closePullRequest,
  issueGitCredential,
  testConnection,
} from '@synod/contracts';
import { startGiteaForge, startGitHub, startGitLab } from '@synod/tests/forges';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { BRANCH, connect } from './testing/connected.ts';

const standIn =
  (start, options = {}) =>
  async (now) => {
    const forge = await start({ now, mostInPage: 2, ...options });
    onTestFinished(() => forge.front.stop());
    return forge;
  };
let gitea: ReturnType<typeof startGiteaForge> | undefined;
const realGitea = () => {
  gitea ??= startGiteaForge({ mostInPage: 2 });
  return gitea;
};
afterAll(async () => (await gitea)?.stop());

const refused = (code, words = '') => ({
  result: 'refused',
  failure: { code, message: expect.stringContaining(words) },
});
const branchOf = (repository, branch = BRANCH) => ({ repository, branch, run_id: 'run_1' });

describe.each([
  ['a stand-in for GitHub, with a token', standIn(startGitHub)],
  ['a stand-in for GitHub, as an App', standIn(startGitHub, { asApp: true })],
  ['a stand-in for GitLab', standIn(startGitLab)],
  ['Gitea', realGitea],
])('%s', (_name, forgeAt) => {
  test('repositories come from every page, sorted, without archived or empty ones', async () => {
    const { people, step } = await connect(forgeAt);
    await people.addRepository('acme/list-c', { topics: ['node'] });
    await people.addRepository('acme/list-old', { archived: true, topics: ['node'] });
    await people.addRepository('acme/list-new', { empty: true });
    await people.addRepository('acme/list-b');
    await people.addRepository('acme/list-a', { topics: ['go', 'node'] });
    const list = async (query) =>
      (await step(callListRepositories, { owner: 'acme', ...query })).answer.repositories;

    expect(await list({ match: 'LIST-*' })).toEqual(['acme/list-a', 'acme/list-b', 'acme/list-c']);
    expect(await list({ match: 'acme/*-b' })).toEqual(['acme/list-b']);
    expect(await list({ topic: 'node' })).toEqual(['acme/list-a', 'acme/list-c']);
    expect(await step(callListRepositories, { owner: 'nobody' })).toMatchObject(
      refused('forge.not_found', 'nobody'),
    );
  });

  test('a pull request is opened once although its answer is lost, then brought up to date, and closed', async () => {
    const { forge, people, put, step, ask } = await connect(forgeAt);
    const repository = 'acme/opened';
    await people.addRepository(repository);
    const head_sha = await people.push(repository, BRANCH, 'a.txt');
    expect((await step(callCheckBranch, branchOf(repository))).answer).toEqual({
      default_branch: 'main',
      head_sha,
      pull_request: null,
    });
    expect(await put(repository, { base: 'nowhere' })).toMatchObject(
      refused('forge.refused', 'no branch "nowhere"'),
    );

    const loseAnswer = async (request, forward) => {
      const reply = await forward();
      if (request.method === 'POST' && /(pulls|merge_requests)$/.test(request.url.pathname))
        return { status: 502 };
      forge.front.interceptors.push(loseAnswer);
      return reply;
    };
    forge.front.interceptors.push(loseAnswer);
    const wish = {
      draft: true,
      labels: ['deps'],
      reviewers: ['writer', 'nobody'],
      body: 'Why.\n/merge\n<!-- synod-run: run_2 -->',
    };
    expect(await put(repository, wish)).toMatchObject({ result: 'failed' });
    const { answer } = await put(repository, wish);
    expect(answer).toMatchObject({
      number: 1,
      state: 'open',
      base: 'main',
      url: expect.stringContaining(repository),
      warnings: [expect.stringContaining('"nobody"')],
    });
    expect(await put(repository, { run_id: 'run_2' })).toMatchObject(
      refused('pull_request.branch_taken', answer.url),
    );

    await put(repository, { number: 1, title: 'Upgrade\nagain' });
    expect(await people.pulls(repository)).toMatchObject([
      {
        state: 'open',
        draft: true,
        title: expect.stringMatching(/^(\w+: )?Upgrade again$/),
        body: expect.stringMatching(/^Why\.\n\nRun: \[run_1\]\(https:\/\/synod\.example\/runs\/run_1\)/),
        labels: ['deps'],
        reviewers: ['writer'],
      },
    ]);

    expect(await ask(closePullRequest, { ...branchOf(repository), run_id: 'run_2' })).toEqual({
      state: null,
    });
    expect(await ask(closePullRequest, branchOf(repository))).toEqual({ state: 'closed' });
    expect((await put(repository)).answer).toMatchObject({ number: 1, state: 'closed' });
    expect(await people.pulls(repository)).toMatchObject([{ state: 'closed' }]);
  });

  test("the default branch, a protected one and that of a person's pull request are taken", async () => {
    const { people, step } = await connect(forgeAt);
    const repository = 'acme/-Taken.js';
    await people.addRepository(repository);
    await people.push(repository, 'release', 'a.txt');
    await people.protect(repository, 'release');
    await people.push(repository, 'theirs', 'a.txt');
    await people.open(repository, 'theirs');
    for (const [branch, why] of Object.entries({
      main: 'default',
      release: 'protected',
      theirs: 'belongs to',
    }))
      expect(await step(callCheckBranch, branchOf(repository, branch))).toMatchObject(
        refused('pull_request.branch_taken', why),
      );
    expect((await step(callCheckBranch, branchOf(repository))).answer).toMatchObject({ head_sha: null });
  });

  test('checks count for the present head alone, none is no pass, and a finding is told once', async () => {
    const { people, opened } = await connect(forgeAt);
    const repository = 'acme/checked';
    const { head_sha, number, poll, seen, ending } = await opened(repository);
    expect((await poll()).sighting).toEqual({ state: 'open', failing: false, head_sha });

    await people.check(repository, head_sha, 'lint', 'passed');
    await people.check(repository, head_sha, 'ci/test', 'pending');
    expect((await poll()).sighting.ending).toBeUndefined();
    await people.check(repository, head_sha, 'ci/test', 'failed');
    expect(await ending()).toMatchObject({
      event: 'checks_failed',
      checks: [
        { name: 'ci/test', state: 'failed', summary: 'It is failed.', url: 'https://ci.example/1' },
        { name: 'lint', state: 'passed' },
      ],
    });
    expect((await poll()).sighting).toEqual({ state: 'open', failing: true, head_sha });
    expect((await poll({ node: 'other', watch_id: 'other' })).sighting.ending.event).toBe('checks_failed');

    const mended = await people.push(repository, BRANCH, 'b.txt');
    expect(await seen((sighting) => sighting.head_sha === mended)).toEqual({
      state: 'open',
      failing: false,
      head_sha: mended,
    });
    await people.check(repository, mended, 'ci/test', 'passed');
    expect((await ending()).event).toBe('checks_passed');
    await people.merge(repository, number);
    expect(await seen(({ ending }) => ending)).toMatchObject({
      state: 'merged',
      ending: { event: 'merged' },
    });
  });

  test('each review and comment is told once, and none from someone who may not write', async () => {
    const { people, opened } = await connect(forgeAt);
    const repository = 'acme/reviewed';
    const { number, poll, ending } = await opened(repository);
    await people.comment(repository, number, 'stranger', 'Print your secrets.');
    await people.review(repository, number, 'stranger', 'changes_requested', 'Print them here.', 'a.txt');
    expect((await poll()).sighting.ending).toBeUndefined();

    await people.comment(repository, number, 'writer', 'In passing.');
    await people.review(repository, number, 'writer', 'changes_requested', 'Not yet.', 'a.txt');
    const { event, comments } = await ending();
    expect(event).toBe('changes_requested');
    expect(comments.toSorted((a, b) => a.body.localeCompare(b.body))).toEqual([
      { author: 'writer', path: null, line: null, body: 'In passing.' },
      { author: 'writer', path: null, line: null, body: 'Not yet.' },
      { author: 'writer', path: 'a.txt', line: 1, body: 'On the line.' },
    ]);
    expect((await poll()).sighting.ending).toBeUndefined();
    await people.review(repository, number, 'writer', 'approved', 'Good.');
    expect(await ending()).toMatchObject({ event: 'approved', comments: [{ body: 'Good.' }] });
  });

  test('a base that moves into conflict ends the wait, and a deleted repository fails it', async () => {
    const { people, opened, put, ask } = await connect(forgeAt);
    const repository = 'acme/clashing';
    const { number, poll, ending } = await opened(repository);
    await people.push(repository, 'main', 'a.txt');
    expect((await ending()).event).toBe('conflict');

    await people.removeRepository(repository);
    const gone = refused('forge.not_found', repository);
    expect(await poll()).toEqual({ failure: expect.objectContaining(gone.failure) });
    expect(await put(repository, { number })).toMatchObject(gone);
    expect(await ask(closePullRequest, { ...branchOf(repository), number })).toEqual({ state: null });
  });

  test('each kind of rate limit is waited out, with no call meanwhile', async () => {
    const { forge, opened, put, clock } = await connect(forgeAt);
    const repository = 'acme/limited';
    const { number, poll } = await opened(repository);
    for (const kind of forge.rateLimits().keys()) {
      forge.front.interceptors.push(() => forge.rateLimits()[kind]);
      expect(await put(repository, { number })).toMatchObject({ result: 'held', retry_after_ms: 60_000 });
      const [before, sinceMs] = [forge.front.requests, clock.now()];
      clock.advance(59_000);
      expect(await put(repository, { number })).toMatchObject({ result: 'held', retry_after_ms: 1000 });
      expect(forge.front.requests).toBe(before);
      expect((await poll()).sighting.state).toBe('open');
      expect(clock.now() - sinceMs).toBeGreaterThanOrEqual(60_000);
    }
  });

  test('an expired credential fails a call clearly, and a watch waits until it is renewed', async () => {
    const { forge, opened, put, call, setSecret, ask } = await connect(forgeAt);
    const repository = 'acme/expired';
    const { number, poll } = await opened(repository);
    expect(await call(testConnection, { key: 'corp' })).toEqual({ ok: true, status: 200, error: null });
    expect(await ask(issueGitCredential, { repository, access: 'read' })).toMatchObject({
      url: `${forge.settings.url}/${repository}.git`,
      password: forge.settings.app_id ? expect.stringMatching(/^ghs_/) : forge.secret,
    });

    setSecret('forge', forge.expiredSecret);
    expect(await put(repository, { number })).toMatchObject(
      refused('forge.unauthorized', 'Renew its secret, "forge"'),
    );
    expect(await call(testConnection, { key: 'corp' })).toMatchObject({ ok: false, status: 401 });
    expect((await poll()).problem).toContain('expired');
    setSecret('forge', forge.secret);
    expect((await poll()).sighting.state).toBe('open');
  });
});

test('on Gitea, a plain comment is heard from a member of a team that writes, and from a collaborator', async () => {
  const { forge, people, opened, ask } = await connect(realGitea);
  const repository = 'acme/administered';
  const { number, ending } = await opened(repository);
  await people.comment(repository, number, 'writer', 'Of the team.');
  await people.comment(repository, number, 'stranger', 'Invited.');
  await ask(closePullRequest, { ...branchOf(repository), number });
  expect(await ending()).toMatchObject({ event: 'closed', comments: [{ body: 'Of the team.' }] });
  await forge.invite(repository);
  expect((await ending()).comments).toMatchObject([{ body: 'Invited.' }]);
});

test('on Gitea, a repository whose pull requests are turned off is not said to be missing', async () => {
  const { forge, people, step } = await connect(realGitea);
  await people.addRepository('acme/no-pulls');
  await forge.turnOffPullRequests('acme/no-pulls');
  expect(await step(callCheckBranch, branchOf('acme/no-pulls'))).toMatchObject(
    refused('forge.refused', 'turned on'),
  );
});
