import { awaitableEvents, callPutPullRequest, pollPullRequest, putConnection } from '@synod/contracts';
import { callMethod } from '@synod/eventing';
import { expect, vi } from 'vitest';
import { admin, openConnector } from '../../testing/connector.ts';

export const BRANCH = 'synod/run_1';

const use = {
  org: admin.org,
  connection: 'corp',
  user: { harness_key: 'upgrade', by_approver: true, team: null },
};

/** A connector with the connection `corp` to a forge, and the calls that the orchestrator makes of it. */
export async function connect(forgeAt, settings = {}) {
  const connector = await openConnector({ publicUrl: 'https://synod.example/' });
  const { bus, clock } = connector.env;
  const forge = await forgeAt(() => clock.now());
  connector.setSecret('forge', `${forge.secret}\n`);
  await connector.call(putConnection, { key: 'corp', secret: 'forge', ...forge.settings, ...settings });
  let calls = 0;

  const ask = (method, request) => callMethod(bus, method, { ...use, ...request }, 'corp', 120_000);
  const step = (action, request) =>
    ask(action, { request, try_id: String(++calls), idempotency_key: 'key', timeout_sec: 600 });
  const put = (repository, more = {}) =>
    step(callPutPullRequest, {
      repository,
      branch: BRANCH,
      run_id: 'run_1',
      title: 'Upgrade',
      body: 'Why.',
      draft: false,
      labels: [],
      reviewers: [],
      ...more,
    });

  /** A new repository with the run's pull request, and the run's steps that watch it. */
  async function opened(repository) {
    await forge.people.addRepository(repository);
    const head_sha = await forge.people.push(repository, BRANCH, 'a.txt');
    const { number } = (await put(repository)).answer;
    const watch = {
      repository,
      number,
      head_sha,
      node: 'watch',
      waited_ms: 0,
      reported: [],
      watch_id: `${repository}/0`,
      until: [...awaitableEvents],
    };

    /** Polls once, when it is due. An ending begins the next step. */
    async function poll(more = {}) {
      const polled = await ask(pollPullRequest, { ...watch, ...more });
      clock.advance(polled.again_in_ms ?? 0);
      if (Object.keys(polled).length === 1 && polled.again_in_ms) return poll(more);
      watch.head_sha = polled.sighting?.head_sha ?? watch.head_sha;
      if (polled.sighting?.ending) {
        watch.reported = [...watch.reported, ...polled.sighting.ending.reported];
        watch.watch_id += '+';
      }
      return polled;
    }

    /** A real forge does some things in the background. */
    const seen = (isIt) =>
      vi.waitFor(
        async () => {
          const { sighting } = await poll();
          expect(sighting).toSatisfy((found) => found && isIt(found));
          return sighting;
        },
        { timeout: 30_000, interval: 100 },
      );
    return {
      number,
      head_sha,
      watch,
      poll,
      seen,
      ending: async () => (await seen(({ ending }) => ending)).ending,
    };
  }

  return { ...connector, clock, forge, people: forge.people, ask, step, put, opened };
}
