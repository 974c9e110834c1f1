import { expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, settled, startRun } from './steps/runs.ts';

const wait = (config) => ({ type: 'wait', config });

describeOnBothBackings('runs that go on by themselves', (synod) => {
  test('a timer fires, and a wait for a signal expires', async () => {
    const nodes = { pause: wait({ duration_sec: 0.05 }), news: wait({ signal: 'news', timeout_sec: 0.05 }) };
    const run = await settled(synod, await startRun(synod, chain(nodes)));
    expect(run).toMatchObject({
      error: { code: 'wait.expired' },
      steps: [{ outcome: 'done' }, { outcome: 'expired' }],
    });
  });

  test('an operator signals over MCP, once for a key, and from the CLI', async () => {
    const run_id = await startRun(synod, chain({ one: wait({ signal: 'go' }), two: wait({ signal: 'go' }) }));
    const signal = { run_id, signal: 'go', payload: { n: 1 }, idempotency_key: run_id };
    await expectRefusal((await synod.client('worker')).call('council.signal_run', signal), 'auth.forbidden');
    const operator = await (await synod.client('operator')).mcp();
    for (const _ of ['first', 'again']) await operator.call('council.signal_run', signal);
    expect(await synod.admin.call('council.get_run', { run_id })).toMatchObject({
      status: 'running',
      waiting_on: [{ reason: 'signal', signal: 'go', message: '"two" waits for the signal "go".' }],
    });

    expect(await cliOf(synod).ok(['runs', 'signal', run_id, 'go', '-F', 'n=2'])).toBe(
      `${run_id} is completed.\n`,
    );
    expect((await settled(synod, run_id)).output.payload).toEqual({ n: 2 });
  });

  test('a loop that needs many commits ends, and can be cancelled on its way', async () => {
    const looping = (max_iterations) => {
      const expression = 'input.xs.map(a, input.xs.filter(b, b == a).size()).size()';
      const document = chain({
        count: { type: 'transform', config: { expression } },
        again: { type: 'loop', config: { max_iterations } },
      });
      document.edges.push(
        { from: 'again', to: 'count', on: 'repeat' },
        { from: 'again', to: 'done', on: 'exhausted' },
      );
      return startRun(synod, document, { input: { xs: Array.from({ length: 150 }, (_, index) => index) } });
    };
    const run_id = await looping(20_000);
    expect(await settled(synod, await looping(40))).toMatchObject({ status: 'completed', output: 150 });
    expect(await synod.admin.call('council.cancel_run', { run_id })).toMatchObject({ status: 'cancelled' });
  });
});
