import { expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, claimFrom, listAll, settled, task } from './steps/runs.ts';

const waits = { until: { type: 'wait', config: { signal: 'over' } } };

describeOnBothBackings('concurrency keys', (synod) => {
  const call = (...args) => synod.admin.call(...args);
  const statusOf = async ({ run_id }) => (await call('council.get_run', { run_id })).status;
  const statuses = (runs) => Promise.all(runs.map(statusOf));
  const end = ({ run_id }) => call('council.signal_run', { run_id, signal: 'over' });
  const tally = (values) =>
    Object.fromEntries([...new Set(values)].map((one) => [one, values.filter((v) => v === one).length]));

  async function limited(concurrency, nodes = waits) {
    const document = chain(nodes, { concurrency: { key: '{{ input.service }}', ...concurrency } });
    await synod.publish(document);
    const start = (args = {}) =>
      call('council.start_run', { harness_id: document.key, input: { service: 'shop' }, ...args });
    const fifty = () => Promise.all(Array.from({ length: 50 }, () => start().catch((refusal) => refusal)));
    return { document, start, fifty };
  }

  test('of fifty starts at once, the limit goes on and the rest queue', async () => {
    const runs = await (await limited({ limit: 3 })).fifty();
    expect(tally(await statuses(runs))).toEqual({ running: 3, queued: 47 });
    await end(runs.find(({ status }) => status === 'running'));
    await expect
      .poll(async () => tally(await statuses(runs)))
      .toEqual({ completed: 1, running: 3, queued: 46 });
  });

  test('fifty starts at once join one run, and a start after its end makes another', async () => {
    const { document, start, fifty } = await limited({ when_full: 'join' });
    const runs = await fifty();
    expect(Object.values(tally(runs.map(({ run_id }) => run_id)))).toEqual([50]);
    expect(runs.filter(({ joined }) => joined)).toHaveLength(49);
    const joined = await start({ idempotency_key: 'alert-1' });

    await end(runs[0]);
    const next = await start();
    expect(next).toEqual({
      run_id: expect.not.stringMatching(runs[0].run_id),
      status: 'running',
      trace_id: expect.any(String),
    });
    expect(await start({ idempotency_key: 'alert-1' })).toEqual(joined);
    await expect
      .poll(() => listAll(synod.admin, 'council.list_runs', 'runs', { harness_id: document.key }))
      .toHaveLength(2);
  });

  test('of fifty starts at once, those past the limit are refused, and another key is free', async () => {
    const { start, fifty } = await limited({ limit: 2, when_full: 'refuse' });
    expect(tally((await fifty()).map(({ code, status }) => code ?? status))).toEqual({
      running: 2,
      'concurrency.full': 48,
    });
    expect(await start({ input: { service: 'cart' } })).toMatchObject({ status: 'running' });
    await expectRefusal(start({ input: {} }), 'input.invalid');
  });

  test('each of fifty starts at once replaces the oldest, and one is left', async () => {
    const { start, fifty } = await limited({ when_full: 'replace' });
    const runs = await fifty();
    await expect.poll(async () => tally(await statuses(runs))).toEqual({ cancelled: 49, running: 1 });
    runs.push(await start());
    await expect.poll(async () => (await statuses(runs)).indexOf('running')).toBe(50);
  });

  test('the queue spans versions in order of arrival, and neither advancing nor retrying jumps it', async () => {
    const { document, start } = await limited({}, { work: task });
    const first = await start();
    await synod.publish({ ...document, description: 'A second version.' });
    const [second, third, fourth] = [await start(), await start(), await start()];
    expect(await call('council.advance_run', { run_id: third.run_id })).toMatchObject({
      status: 'queued',
      concurrency_key: 'shop',
      waiting_on: [{ reason: 'concurrency' }],
      steps: [],
    });
    await call('council.cancel_run', { run_id: third.run_id });

    const { lease_token } = await claimFrom(synod.admin, first.run_id);
    await call('work.fail', { lease_token, error: 'It broke.', retryable: false });
    expect(await call('council.retry_step', { run_id: first.run_id })).toMatchObject({ status: 'queued' });
    const queue = [second, fourth, first];
    for (let run = queue.shift(); run; run = queue.shift()) {
      const claim = await claimFrom(synod.admin, run.run_id);
      expect(await statuses(queue)).toEqual(queue.map(() => 'queued'));
      await call('work.complete', { lease_token: claim.lease_token, output: {} });
    }
    expect(await statusOf(first)).toBe('completed');
  });

  test("the builder's tools set a draft's concurrency and labels, and refuse a wrong one", async () => {
    const { version_id } = await call('harness.apply', {
      document: JSON.stringify(chain(waits)),
      publish: false,
    });
    const wrong = { version_id, concurrency: { when_full: 'wait' } };
    await expect(call('harness.set_concurrency', wrong)).rejects.toThrow(/when_full/);
    await call('harness.set_concurrency', { version_id, concurrency: { when_full: 'join' } });
    await call('harness.set_labels', { version_id, labels: { by: '{{ run.started_by }}' } });
    await call('harness.publish', { version_id });
    const { run_id } = await call('council.start_run', { version_id });
    expect(await call('council.start_run', { version_id })).toMatchObject({ run_id, joined: true });
    expect((await call('council.get_run', { run_id })).labels).toEqual({ by: 'owner' });
  });

  test('the CLI says that a start joined, and signals by the empty key where a harness has none', async () => {
    const { document, start } = await limited({ key: undefined, when_full: 'join' });
    const [cli, { run_id }] = [cliOf(synod), await start()];
    const signal = ['runs', 'signal', document.key, 'over'];
    expect(await Promise.all([cli.run(['runs', 'start', document.key]), cli.run(signal)])).toMatchObject([
      { code: 0, stdout: `${run_id}\n`, stderr: expect.stringContaining('No run was started') },
      { code: 2, stderr: expect.stringContaining('give --key') },
    ]);
    await cli.ok([...signal, '--key', '']);
    expect((await settled(synod, run_id)).status).toBe('completed');
  });

  const cancelAndErase = async ({ run_id }) => {
    await call('council.cancel_run', { run_id });
    await call('council.erase_run', { run_id });
  };

  test('an erased run keeps neither its slot nor its place in the queue', async () => {
    const { start } = await limited({});
    const [holder, next, last] = [await start(), await start(), await start()];
    await cancelAndErase(next);
    await cancelAndErase(holder);
    await expect.poll(() => statusOf(last)).toBe('running');
    expect(await start()).toMatchObject({ status: 'queued' });
  });

  test.each(['join', 'refuse'])(
    "under %s, a run that was erased before it ever asked for its slot is in nobody's way",
    async (when_full) => {
      const { start } = await limited({ when_full });
      await cancelAndErase(await start({ hold: true }));
      expect(await start()).toEqual({
        run_id: expect.any(String),
        status: 'running',
        trace_id: expect.any(String),
      });
    },
  );

  test('a signal by key reaches the oldest live run, once for an idempotency key', async () => {
    const { document, start } = await limited({});
    const [first, second] = [await start(), await start()];
    const signal = { harness_id: document.key, concurrency_key: 'shop', signal: 'over' };
    for (const _ of ['first', 'again'])
      expect(await call('council.signal_run', { ...signal, idempotency_key: 'once' })).toMatchObject({
        run_id: first.run_id,
      });
    await expect.poll(() => statusOf(second)).toBe('running');
    await cliOf(synod).ok(['runs', 'signal', document.key, 'over', '--key', 'shop']);
    expect((await settled(synod, second.run_id)).status).toBe('completed');
    await expectRefusal(call('council.signal_run', signal), 'not_found');
    await expectRefusal(call('council.signal_run', { ...signal, run_id: first.run_id }), 'input.invalid');
  });
});
