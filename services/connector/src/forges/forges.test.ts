import {
  callListRepositories,
  issueGitCredential,
  pollPullRequest,
  putConnection,
  testConnection,
} from '@synod/contracts';
import { startGitHub } from '@synod/tests/forges';
import { expect, onTestFinished, test } from 'vitest';
import { BRANCH, connect } from './testing/connected.ts';

const HOUR_MS = 3_600_000;

const onGitHub = (options = {}, settings = {}) =>
  connect(async (now) => {
    const forge = await startGitHub({ now, ...options });
    onTestFinished(() => forge.front.stop());
    return forge;
  }, settings);

test("an App's git credential opens one repository's code, and its own token is renewed in time", async () => {
  const { forge, opened, ask, clock } = await onGitHub({ asApp: true });
  const { poll } = await opened('acme/shop');
  const { password, expires_at_ms } = await ask(issueGitCredential, {
    repository: 'acme/shop',
    access: 'read',
  });
  expect(forge.minted.get(password)).toEqual({
    repositories: ['shop'],
    permissions: { contents: 'read' },
    expires_at_ms,
  });
  await expect(ask(issueGitCredential, { repository: 'acme/gone', access: 'read' })).rejects.toMatchObject({
    code: 'not_found',
  });

  await poll();
  expect(forge.minted.size).toBe(2);
  clock.advance(HOUR_MS);
  expect((await poll()).sighting).toBeDefined();
  forge.minted.clear();
  expect((await poll()).problem).toContain("the App's token");
  expect((await poll()).sighting).toBeDefined();
});

test.each(['acme/../x', 'acme/shop/pulls', 'acme/shop?x', 'shop', '-acme/x', 'acme/x.git'])(
  'the name %s reaches no forge',
  async (repository) => {
    const { forge, ask, put } = await onGitHub();
    await expect(ask(issueGitCredential, { repository, access: 'read' })).rejects.toMatchObject({
      code: 'input.invalid',
    });
    expect(await put(repository)).toMatchObject({ failure: { code: 'forge.not_found' } });
    expect(forge.front.requests).toBe(0);
  },
);

test('a harness that the connection does not serve gets no credential', async () => {
  const { ask } = await onGitHub();
  const user = { harness_key: 'mine', by_approver: false, team: null };
  await expect(
    ask(issueGitCredential, { repository: 'acme/shop', access: 'read', user }),
  ).rejects.toMatchObject({ code: 'connection.forbidden' });
});

test('a key that is none, a page that is no API and settings that do not fit are each named', async () => {
  const { forge, call, setSecret } = await onGitHub({ asApp: true });
  forge.front.interceptors.push(() => ({
    status: 200,
    headers: { 'content-type': 'text/html' },
    body: 'Sign in',
  }));
  expect((await call(testConnection, { key: 'corp' })).error.message).toContain("not that of a forge's API");
  setSecret('forge', 'ghp_aTokenByMistake');
  expect((await call(testConnection, { key: 'corp' })).error.message).toContain('private key');
  setSecret('forge', `\ufeff${forge.secret.replaceAll('\n', '\r\n')}`);
  expect((await call(testConnection, { key: 'corp' })).ok).toBe(true);
  for (const wrong of [
    { type: 'gitea', app_id: 1 },
    { type: 'http', poll_sec: 5 },
    { url: 'https://git.example/api/v3' },
  ])
    await expect(
      call(putConnection, {
        key: 'x',
        type: 'github',
        url: 'https://git.example',
        secret: 'forge',
        ...wrong,
      }),
    ).rejects.toMatchObject({ code: 'input.invalid' });
});

test('a quiet pull request is polled ever less often and at no cost to the quota, until something happens', async () => {
  const { forge, people, opened } = await onGitHub({}, { poll_sec: 10 });
  const { poll, head_sha } = await opened('acme/shop');
  expect((await poll()).again_in_ms).toBe(10_000);
  const { counted } = forge.usage;
  const gaps = [];
  while (gaps.length < 50) gaps.push((await poll()).again_in_ms);
  expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
  expect(gaps.at(-1)).toBe(200_000);
  expect(forge.usage.counted).toBe(counted);
  await people.check('acme/shop', head_sha, 'test', 'pending');
  expect((await poll()).again_in_ms).toBe(10_000);
});

test('watches that fall due together take turns, and rest while the quota is low', async () => {
  const { forge, opened, ask, clock } = await onGitHub();
  const { watch } = await opened('acme/shop');
  const poll = (watch_id) => ask(pollPullRequest, { ...watch, watch_id });
  expect((await poll('a')).sighting).toBeDefined();
  expect([await poll('b'), await poll('c'), await poll('c')]).toEqual(
    [600, 1200, 1200].map((again_in_ms) => ({ again_in_ms })),
  );

  const low = async (_request, forward) => {
    const reply = await forward();
    return { ...reply, headers: { ...reply.headers, 'x-ratelimit-remaining': '500' } };
  };
  forge.front.interceptors.push(low, low, low, low);
  clock.advance(1000);
  expect((await poll('b')).sighting).toBeDefined();
  expect(await poll('d')).toEqual({ again_in_ms: expect.closeTo(HOUR_MS, -4) });
});

test('a head that the pull request has not caught up with is not judged by its old checks', async () => {
  const { forge, people, opened, ask } = await onGitHub();
  const { watch, head_sha } = await opened('acme/shop');
  await people.check('acme/shop', head_sha, 'test', 'failed');
  const pushed = await people.push('acme/shop', BRANCH, 'b.txt');
  forge.front.interceptors.push(async (_request, forward) => {
    const reply = await forward();
    reply.body.head.sha = head_sha;
    return reply;
  });
  expect(await ask(pollPullRequest, { ...watch, head_sha: pushed })).toEqual({ again_in_ms: 30_000 });
});

test('an approval of an earlier head, and a request for changes that its author took back, end no wait', async () => {
  const { people, opened } = await onGitHub();
  const { number, poll } = await opened('acme/shop');
  await people.review('acme/shop', number, 'writer', 'changes_requested', 'No.');
  await people.review('acme/shop', number, 'writer', 'approved', 'Yes.');
  await people.push('acme/shop', BRANCH, 'b.txt');
  expect((await poll()).sighting.ending).toBeUndefined();
});

test('a list of more pages than max_calls_per_min goes on where it was', async () => {
  const { forge, people, step, clock } = await onGitHub({ mostInPage: 1 }, { max_calls_per_min: 2 });
  for (const name of ['a', 'b', 'c']) await people.addRepository(`acme/${name}`);
  // A wait is over at once. A call's timeout, which is 30 seconds, never comes.
  const after = clock.after.bind(clock);
  clock.after = (ms, action) => {
    if (ms > 30_000) queueMicrotask(() => clock.advance(ms));
    return after(ms, action);
  };
  const listing = step(callListRepositories, { owner: 'acme' });
  expect((await listing).answer.repositories).toHaveLength(3);
  expect(forge.front.requests).toBe(6);
});

test('a review that begins a new page is seen, although the page before it has not changed', async () => {
  const { people, opened } = await onGitHub();
  const { number, poll } = await opened('acme/shop');
  for (let made = 0; made < 100; made++) await people.review('acme/shop', number, 'stranger', 'approved', '');
  await poll();
  await people.review('acme/shop', number, 'writer', 'changes_requested', 'No.');
  expect((await poll()).sighting.ending.event).toBe('changes_requested');
});
