import { randomUUID } from 'node:crypto';
import { listAudit, newKey, reportUsage, teamSpendId, teamSpendView } from '@synod/contracts';
import { tombstoneContent } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { rebuildViews } from '../rebuild.ts';
import { Bookkeeper } from './bookkeeper.ts';
import { pageOfEntries } from './entries.ts';
import { Ledger, ledgerOf } from './ledger.ts';
import { report } from './report.ts';
import { headsView, ledgerViews, marksView } from './views.ts';

const org = 'acme';
const DAY_MS = 86_400_000;

async function openBooks() {
  const env = await openTestEnvironment();
  const ledger = new Ledger(env);

  function open(category, key = newKey(env.clock.now())) {
    const stream = { org, category, key };
    let version = 0;
    async function append(events, more = {}) {
      const origin = {
        id: randomUUID(),
        schema_version: 1,
        at_ms: env.clock.now(),
        actor: { principal: 'ada' },
      };
      await env.events.append({ ...stream, version: ++version, ...origin, events, ...more });
    }
    /** By a replica that has never seen the stream. */
    const book = (by = env) => new Bookkeeper(by, new Ledger(by)).book([stream]);
    return { stream, append, book };
  }

  return {
    env,
    ledger,
    open,
    async run(created = {}) {
      const run = open('run');
      await run.append([{ type: 'RunCreated', harness_key: 'note', title: null, ...created }]);
      return run;
    },
    /** An audited change, made at a time and booked now. */
    async change(target, at_ms = env.clock.now(), more = {}) {
      const token = open('token');
      await token.append([], {
        operation: 'harness.publish',
        audit: { target, details: {} },
        at_ms,
        ...more,
      });
      await token.book();
      return token;
    },
    async report(args = {}, teams = undefined) {
      await ledger.catchUp(org);
      return report(env.views, { org, teams }, reportUsage.input.parse(args));
    },
    async page(args = {}) {
      const page = await pageOfEntries(
        env.views,
        { org },
        await ledger.catchUp(org),
        listAudit.input.parse(args),
      );
      return { ...page, targets: page.entries.map(({ target }) => target) };
    },
    async loseViews() {
      for (const view of [...ledgerViews, headsView]) {
        for await (const row of env.views.all(view)) await env.views.remove(view, [row]);
      }
    },
  };
}

const granted = (agent_id, model = undefined) => ({
  type: 'LeaseGranted',
  work_item_id: 'w',
  agent: { agent_id },
  model,
});
const used = (tokens) => ({
  type: 'UsageReported',
  work_item_id: 'w',
  usage: { tokens, cost_micro_usd: tokens * 1000, model_calls: 1 },
});

describe('spend', () => {
  test("a lease's reports are totals, each attempt counts, and a child's report does not", async () => {
    const books = await openBooks();
    const run = await books.run({ team: 'a' });
    await run.append([granted('bob', 'small'), used(10), used(30)]);
    await run.append([granted('eve'), used(5), { type: 'ChildReported', added: used(99).usage }]);
    await run.book();
    expect(await books.report({ group_by: ['agent', 'model'] })).toEqual({
      rows: [
        { agent: 'bob', model: 'small', cost_usd: 0.03, tokens: 30, model_calls: 1 },
        { agent: 'eve', model: null, cost_usd: 0.005, tokens: 5, model_calls: 1 },
      ],
      total: { cost_usd: 0.035, tokens: 35, model_calls: 2 },
    });
  });

  test('a session that 0.1.0 reports on counts once, though each report erases the last before another replica reads it', async () => {
    const books = await openBooks();
    const { blobs } = books.env;
    const session = books.open('session');
    const totals = [];
    for (const [at, input_tokens] of [100, 130, 137].entries()) {
      const bytes = Buffer.from(JSON.stringify({ usage: { input_tokens } }));
      const progress = { blob: `report_${at}`, start: 0, end: bytes.length };
      await blobs.put({ org, id: progress.blob }, bytes);
      await session.append([{ type: 'ProgressChanged', progress }]);
      if (at > 0) await blobs.remove({ org, id: `report_${at - 1}` });
      await session.book();
      totals.push((await books.report()).total.tokens);
    }
    expect(totals).toEqual([100, 130, 137]);
  });

  test("it falls on the day of its report, in a report and in its team's sums", async () => {
    const books = await openBooks();
    const { clock, views } = books.env;
    const run = await books.run({ team: 'a' });
    await run.append([granted('bob'), used(10)]);
    clock.jump(DAY_MS);
    await run.append([used(30)]);
    await run.book();
    const tokens = async (args) => (await books.report(args)).total.tokens;
    expect(await tokens({ to: '2030-01-01' })).toBe(10);
    expect(await tokens({ from: '2030-01-02', to: '2030-01-02' })).toBe(20);
    await expect(tokens({ from: '2030-01-02', to: '2030-01-01' })).rejects.toMatchObject({
      code: 'input.invalid',
    });
    for (const [period, cost_micro_usd] of [
      ['day', 20_000],
      ['month', 30_000],
    ]) {
      const rows = await views.get(teamSpendView, [{ org, id: teamSpendId('a', period, clock.now()) }]);
      expect(rows).toMatchObject([{ body: { cost_micro_usd } }]);
    }
  });

  test("a team's member sees only that team's", async () => {
    const books = await openBooks();
    for (const team of ['a', 'b', undefined]) {
      const run = await books.run({ team });
      await run.append([granted('bob'), used(10)]);
      await run.book();
    }
    expect((await books.report({ group_by: ['team'] }, ['a'])).rows).toMatchObject([{ team: 'a' }]);
    expect((await books.report({ team: 'b' }, ['a'])).total.tokens).toBe(0);
    expect((await books.report()).total.tokens).toBe(30);
  });

  test('replicas that race, and one that dies before it stores its rows, book it once', async () => {
    const books = await openBooks();
    const run = await books.run();
    await run.append([granted('bob'), used(10)]);
    await Promise.all([run.book(), run.book(), run.book()]);
    await run.append([used(25)]);
    const views = Object.assign(Object.create(books.env.views), {
      put: () => Promise.reject(new Error('Killed.')),
    });
    await expect(run.book({ ...books.env, views })).rejects.toThrow('Killed.');
    await run.book();
    expect((await books.report()).total.tokens).toBe(25);
  });

  test('what release 0.1.0 kept only in blobs is counted, and later reports add to it', async () => {
    const books = await openBooks();
    const put = (id, value) => books.env.blobs.put({ org, id }, Buffer.from(JSON.stringify(value)));
    const task = books.open('task');
    await put('report_1', { findings: { model: 'large', usage: { tokens: 100, cost_usd: 0.5 } } });
    await task.append([{ type: 'TaskQueued', order: { agent: 'codex', project: 'shop', model: null } }]);
    await task.append([{ type: 'TaskEnded', report_id: 'report_1' }]);
    await task.append([{ type: 'TaskRecovered', report_id: null, usage: { tokens: 120, cost_usd: 0.5 } }]);

    const session = books.open('session');
    const progress = { usage: { input_tokens: 7, output_tokens: 3, cost_usd: 0.25 } };
    await put('session_2', progress);
    const changed = (blob) => ({
      type: 'ProgressChanged',
      progress: { blob, start: 0, end: JSON.stringify(progress).length },
    });
    await session.append([{ type: 'SessionCreated', subagent: 'claude', project: null }]);
    await session.append([changed('session_1'), changed('session_2')]);
    await Promise.all([task.book(), session.book()]);
    await books.env.blobs.remove({ org, id: 'session_2' });
    await session.append([{ ...changed('session_3'), spent: used(5).usage }]);
    await session.book();

    expect((await books.report({ group_by: ['agent'] })).rows).toMatchObject([
      { agent: 'codex', tokens: 120, cost_usd: 0.5 },
      { agent: 'claude', tokens: 15, cost_usd: 0.255 },
    ]);
    expect((await books.report({ group_by: ['model'] })).rows[0]).toMatchObject({ model: 'large' });
  });

  test("it outlives its run's erasure and the loss of every view, and then the run's mark may go", async () => {
    const books = await openBooks();
    const run = await books.run();
    await run.append([granted('bob'), used(10)]);
    await run.book();
    const tombstone = { erased_at_ms: books.env.clock.now(), last_version: 2 };
    await run.append([], tombstoneContent(tombstone));
    await books.env.events.purge(run.stream, tombstone);
    await run.book();
    await books.loseViews();
    await rebuildViews(books.env);
    expect((await books.report()).total.tokens).toBe(10);
    const [mark] = await books.env.views.get(marksView, [{ org, id: `run/${run.stream.key}` }]);
    expect(mark.discard_after_ms).toBeGreaterThan(books.env.clock.now());
  });
});

describe('the audit log', () => {
  test('an entry that is booked late comes after the cursor, and is in the period in which it was made', async () => {
    const books = await openBooks();
    const { clock } = books.env;
    const startMs = clock.now();
    clock.jump(3 * DAY_MS);
    await books.change('second');
    const { next_cursor: cursor } = await books.page();
    clock.jump(-DAY_MS);
    await books.change('first', startMs);
    expect(await books.page({ cursor })).toMatchObject({ targets: ['first'], more: false });
    expect((await books.page({ to: '2030-01-01' })).targets).toEqual(['first']);
    expect((await books.page({ to: '2030-01-01T00:00:01Z', limit: 1 })).targets).toEqual(['first']);
    expect((await books.page({ from: '2030-01-02', newest_first: true })).targets).toEqual(['second']);
  });

  test('it pages both ways, and refuses a cursor that is not its own', async () => {
    const books = await openBooks();
    const empty = await books.page();
    for (const target of ['a', 'b', 'c']) await books.change(target);
    const first = await books.page({ cursor: empty.next_cursor, limit: 2 });
    expect(first).toMatchObject({ targets: ['a', 'b'], more: true });
    expect((await books.page({ cursor: first.next_cursor })).targets).toEqual(['c']);
    const newest = await books.page({ newest_first: true, limit: 2 });
    expect(await books.page({ newest_first: true, cursor: newest.next_cursor })).toMatchObject({
      targets: ['a'],
      next_cursor: null,
    });
    await expect(books.page({ cursor: 'x' })).rejects.toMatchObject({ code: 'input.invalid' });
  });

  test('a trim removes old entries for good, and keeps the sums', async () => {
    const books = await openBooks();
    const { clock, events } = books.env;
    const run = await books.run({ team: 'a' });
    await run.append([granted('bob'), used(10)]);
    const refusal = books.open('refusal');
    await refusal.append([{ type: 'CallRefused', code: 'auth.forbidden' }], {
      operation: 'team.put',
      audit: { details: {} },
    });
    await Promise.all([run.book(), refusal.book()]);
    const old = await books.change('old');
    clock.jump(2 * DAY_MS);
    await books.change('new');
    await books.ledger.trim(org, clock.now() - DAY_MS);
    expect((await books.page()).targets).toEqual(['new']);
    expect(JSON.stringify(await events.read(ledgerOf(org), 0))).not.toContain('"old"');
    expect(await events.read(refusal.stream, 0)).toEqual([]);

    await books.loseViews();
    await run.append([used(15)]);
    await Promise.all([run.book(), old.book()]);
    expect((await books.page()).targets).toEqual(['new']);
    expect((await books.report()).total.tokens).toBe(15);
  });
});

test("a sweep books what a run's notices said without reading it, and reads what they left out", async () => {
  const { env, ledger, report } = await openBooks();
  const asked = [];
  const events = Object.create(env.events);
  events.read = (stream, after, ...rest) =>
    asked.push([stream.category, after]) && env.events.read(stream, after, ...rest);
  const bookkeeper = await new Bookkeeper({ ...env, events }, ledger).start();
  onTestFinished(() => bookkeeper.stop());
  const key = newKey(env.clock.now());
  const store = (version, ...stored) => storeCommit(env, { org, category: 'run', key, version }, stored);
  const spend = (tokens) => ({
    type: 'UsageReported',
    work_item_id: 'w',
    usage: { tokens, cost_micro_usd: 0, model_calls: 0 },
  });
  async function hear(...commits) {
    for (const commit of commits) env.bus.publish(commit);
    await new Promise(setImmediate);
    await bookkeeper.sweep();
    return (await report()).total.tokens;
  }

  const first = await store(1, { type: 'RunCreated', harness_key: 'note', title: null });
  const second = await store(
    2,
    { type: 'LeaseGranted', work_item_id: 'w', agent: { agent_id: 'a' } },
    spend(10),
  );
  expect([await hear(first, second, second), asked]).toEqual([10, []]);
  await store(3, spend(30));
  expect([await hear(await store(4, spend(70))), asked]).toEqual([70, [['run', 2]]]);
});

test('a sweep books a change that it has heard of, though no scan has reported it yet', async () => {
  const { env, ledger, page } = await openBooks();
  const events = Object.create(env.events);
  events.scan = async () => ({ heads: [], cursor: '0', more: false });
  const bookkeeper = await new Bookkeeper({ ...env, events }, ledger).start();
  onTestFinished(() => bookkeeper.stop());
  const commit = await storeCommit(env, { org, category: 'token', key: 'k', version: 1 }, []);
  env.bus.publish({ ...commit, operation: 'harness.publish', audit: { target: 'overtaken', details: {} } });
  await new Promise(setImmediate);
  await bookkeeper.sweep();
  expect((await page()).targets).toEqual(['overtaken']);
});
