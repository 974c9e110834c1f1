import {
  callCheckBranch,
  callListRepositories,
  closePullRequest,
  isRefusal,
  issueGitCredential,
  pollPullRequest,
} from '@synod/contracts';
import { startGiteaForge, startGitHub, startGitLab } from '@synod/tests/forges';
import { anyPlace, fuzzing, harm, harmed } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { BRANCH, connect } from './testing/connected.ts';

const repository = 'acme/fuzzed';

/** The type of each field that a run may store. Any other field must not be there at all. */
const TEXT =
  /^(url|base|head_sha|default_branch|state|event|name|summary|author|path|body|username|password|repositories|warnings|reported|result|code|message|problem)$/;
const NUMBER = /^(number|line|again_in_ms|retry_after_ms|expires_at_ms)$/;

function misfitsIn(value, field = '') {
  if (Array.isArray(value) && /^(repositories|warnings|reported|checks|comments)$/.test(field))
    return value.flatMap((each) => misfitsIn(each, field));
  if (TEXT.test(field)) return typeof value === 'string' || value === null ? [] : [field];
  if (NUMBER.test(field)) return Number.isFinite(value) || value === null ? [] : [field];
  if (typeof value !== 'object' || value === null || field === 'details') return [];
  return Object.entries(value).flatMap(([name, inner]) => misfitsIn(inner, name));
}

test.each([
  ['GitHub', (now) => startGitHub({ now })],
  ['GitHub, to an App', (now) => startGitHub({ now, asApp: true })],
  ['GitLab', (now) => startGitLab({ now })],
  // The real one takes seconds to start, so only a longer run has it.
  ...(fuzzing(1).numRuns > 1 ? [['Gitea', () => startGiteaForge()]] : []),
])(
  'a damaged answer of %s is a coded failure, and never reaches a run',
  { timeout: 0 },
  async (_name, start) => {
    const { forge, people, clock, step, put, ask, opened } = await connect(start);
    onTestFinished(() => (forge.stop ? forge.stop() : forge.front.stop()));
    const { number, head_sha, watch } = await opened(repository);
    await people.check(repository, head_sha, 'tests', 'failed');
    await people.review(repository, number, 'writer', 'changes_requested', 'Not yet.', 'a.txt');
    await people.comment(repository, number, 'writer', 'Please.');

    let watches = 0;
    const branch = { repository, branch: BRANCH, run_id: 'run_1' };
    const poll = () => ask(pollPullRequest, { ...watch, watch_id: String(watches++) });
    const uses = [
      () => step(callListRepositories, { owner: 'acme', topic: 'node' }),
      () => step(callCheckBranch, branch),
      () => put(repository, { labels: ['deps'], reviewers: ['writer'] }),
      () => ask(issueGitCredential, { repository, access: 'write' }),
      () => ask(closePullRequest, { ...branch, run_id: 'run_2' }),
      poll,
      poll,
      poll,
    ];

    // Each use is made once for real, and its tries then get those answers again.
    const replies = new Map();
    let spoil = (reply) => reply;
    const intercept = async ({ method, url }, forward) => {
      forge.front.interceptors.push(intercept);
      const asked = `${method} ${url}`;
      if (!replies.has(asked)) replies.set(asked, await forward());
      return spoil(replies.get(asked));
    };
    forge.front.interceptors.push(intercept);
    const attempt = async (use) => {
      const before = forge.front.requests;
      // No pace or rest of the last try holds this one up, and an App's token has expired.
      clock.advance(3_600_000);
      const outcome = await use().catch((error) => error);
      return { outcome, requests: forge.front.requests - before };
    };
    const requests = [];
    for (const use of uses) requests.push((await attempt(use)).requests);

    const property = fc.asyncProperty(
      fc.noBias(fc.nat(uses.length - 1)),
      anyPlace,
      harm,
      async (which, place, one) => {
        let left = place % (requests[which] || 1);
        spoil = (reply) =>
          left-- === 0 ? { ...reply, body: harmed({ body: reply.body ?? null }, one).body } : reply;
        const { outcome } = await attempt(uses[which]);
        if (outcome instanceof Error)
          expect(isRefusal(outcome) && outcome.code).toMatch(/^(connection.failed|not_found)$/);
        else expect(misfitsIn(outcome), JSON.stringify(outcome)).toEqual([]);
      },
    );
    await fc.assert(property, { ...fuzzing(40), endOnFailure: true });
  },
);
