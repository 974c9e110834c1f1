import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { startConnector } from '@synod/connector';
import {
  advanceRun,
  applyHarness,
  getRun,
  putConnection,
  type RunEvent,
  runStream,
  startRun,
} from '@synod/contracts';
import type { Backing } from '@synod/eventing';
import { openEmbedded } from '@synod/eventing/embedded';
import { ManualClock } from '@synod/eventing/testing/clock';
import { createLogger } from '@synod/telemetry';
import { type GitHub, startGitHub } from '../forges/index.ts';
import { InProcess } from '../support/in-process.ts';
import { shown, table } from './report.ts';
import type { Scenario } from './scenario.ts';

const TICK_MS = 3000;
/** A call that takes longer is itself waiting for the clock. */
const LONGEST_TICK_MS = 500;
const MERGED = 10;
const HARNESS = {
  key: 'follow',
  nodes: { watch: { type: 'watch_pull_request' }, done: { type: 'end' } },
  edges: [{ from: 'watch', to: 'done' }],
};

/**
 * What idle pull requests cost the store and GitHub's limits. The services run in this process, against the stand-in
 * for GitHub, on a clock that moves on as soon as no call is in hand.
 */
export const scenario: Scenario<'pulls' | 'minutes'> = {
  sizes: { pulls: 1000, minutes: 60 },
  switches: ['app'],
  async run({ pulls, minutes }, switches) {
    const [dir, log, clock] = [
      await mkdtemp(join(tmpdir(), 'synod-watches-')),
      createLogger('warn'),
      new ManualClock(),
    ];
    const backing = await openEmbedded({ dir: join(dir, 'data'), log });
    const seen = observe(backing);
    const github = await startGitHub({ now: () => clock.now(), asApp: switches.has('app') });
    const synod = new InProcess(backing, log);
    synod.env.clock = clock;
    await mkdir(join(dir, 'default'));
    await writeFile(join(dir, 'default', 'github'), github.secret);
    const connector = await startConnector(synod.env, { secretsDir: dir, allow: ['127.0.0.1'] });

    async function tick(): Promise<void> {
      clock.advance(TICK_MS);
      const untilMs = performance.now() + LONGEST_TICK_MS;
      await setImmediate();
      while (seen.inHand > 0 && performance.now() < untilMs) await setTimeout(1);
    }

    // The services wait for the clock here and there, so it keeps real time while they start and stop.
    const keepTime = (): NodeJS.Timeout => setInterval(() => clock.advance(10), 10);
    let ticking = keepTime();
    try {
      await synod.start();
      await synod.call(putConnection, {
        key: 'corp',
        secret: 'github',
        harnesses: ['*'],
        ...github.settings,
      });
      await synod.call(applyHarness, { document: JSON.stringify(HARNESS) });
      const runs: string[] = [];
      while (runs.length < pulls) runs.push(await watchOne(synod, github, `acme/r${runs.length}`));

      clearInterval(ticking);
      seen.commits = 0;
      for (let ms = 0; ms < minutes * 60_000; ms += TICK_MS) await tick();
      const { counted, refused, mostPointsInMinute } = github.usage;
      const rows = Object.entries({
        'Commits stored': seen.commits,
        'Calls to GitHub': github.front.requests,
        'Of those, counted toward 5000 an hour': counted,
        'Most points in a minute, of 900': mostPointsInMinute,
        'Calls refused for a rate limit': refused,
      });

      const [merged, sinceMs] = [runs.slice(0, MERGED), clock.now()];
      for (const at of merged.keys()) await github.people.merge(`acme/r${at}`, 1);
      for (const run_id of merged) while (!(await synod.call(getRun, { run_id })).ended_at) await tick();
      rows.push([`Seconds until ${merged.length} merges were all seen`, (clock.now() - sinceMs) / 1000]);
      const figures = table(
        ['Measure', 'Amount'],
        rows.map(([name, amount]) => [name, shown(amount, 0)]),
      );
      return `${pulls} watched pull requests, idle for ${minutes} minutes.\n\n${figures}`;
    } finally {
      clearInterval(ticking);
      ticking = keepTime();
      await Promise.all([connector.stop(), synod.stop()]);
      clearInterval(ticking);
      github.front.stop();
      await backing.close();
      await rm(dir, { recursive: true });
    }
  },
};

/** Counts the commits of runs, and the calls between services that are not answered yet. */
function observe({ bus, events }: Backing): { commits: number; inHand: number } {
  const seen = { commits: 0, inHand: 0 };
  const [request, append] = [bus.request.bind(bus), events.append.bind(events)];
  bus.request = (...args) => {
    seen.inHand++;
    return request(...args).finally(() => seen.inHand--);
  };
  events.append = (commit) => {
    if (commit.category === runStream.category) seen.commits++;
    return append(commit);
  };
  return seen;
}

/** There is no runner, so the push is written into the stream of a held run. */
async function watchOne({ call, env }: InProcess, { people }: GitHub, repository: string): Promise<string> {
  await people.addRepository(repository);
  const head_sha = await people.push(repository, 'change', 'a.txt');
  await people.open(repository, 'change');
  await people.check(repository, head_sha, 'test', 'passed');
  const { run_id } = await call(startRun, { harness_id: HARNESS.key, hold: true });
  const place = {
    connection: 'corp',
    repository,
    url: repository,
    number: 1,
    branch: 'change',
    base: 'main',
  };
  const pushed: RunEvent = {
    type: 'PullRequestPushed',
    step_id: '',
    node: '',
    ...place,
    state: 'open',
    head_sha,
  };
  await env.events.append({
    org: 'default',
    category: runStream.category,
    key: run_id.slice('run_'.length),
    version: 2,
    schema_version: runStream.versions.get(pushed.type) ?? 1,
    id: randomUUID(),
    at_ms: env.clock.now(),
    actor: { principal: 'benchmark' },
    events: [pushed],
  });
  await call(advanceRun, { run_id });
  return run_id;
}
