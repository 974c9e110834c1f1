import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { createClient, work } from '@synod/client/published';
import { expect, onTestFinished, test } from 'vitest';
import { patientServer } from '../support/http.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, historyOf, settled, startRun, task } from './steps/runs.ts';

describeOnBothBackings("the client library's loop", (synod) => {
  async function workOn(options, handler) {
    const errors = [];
    const { token } = await synod.client('worker');
    await work({ url: synod.urls[0], token, onError: (error) => errors.push(error), ...options }, handler);
    return errors;
  }
  const countOf = async (run_id, type) =>
    (await historyOf(synod, run_id)).filter((one) => one.type === type).length;

  test('whatever goes wrong in a handler fails its attempt, and the next is told', async () => {
    const output_schema = { type: 'object', required: ['text'] };
    const run_id = await startRun(
      synod,
      chain(
        { draft: task },
        { roles: { worker: { output_schema } }, policies: { retry: { max_attempts: 9 } } },
      ),
    );
    const told = [];
    const turns = [
      () => Promise.reject(new Error('The model is down.')),
      () => Promise.reject(undefined),
      () => ({ txet: 'a' }),
      () => ({ text: 1n }),
      ({ usage }) => usage({ tokens: Number.NaN }),
      async ({ usage, attach, client }, { lease_token }) => {
        usage({ tokens: 5 });
        usage({ cost_usd: 0.5 });
        attach((await client.call('artifact.put', { lease_token, name: 'a', text: 'a' })).artifact_id);
        return { text: 'a' };
      },
    ];
    await workOn({ run_id }, (item, lease) => {
      told.push(item.context.previous_attempt?.error);
      return turns[item.attempt - 1](lease, item);
    });
    const causes = [
      /^The model is down\.$/,
      /undefined/,
      /schema_violation.*text/,
      /BigInt/,
      /usage.*tokens/,
    ];
    expect(told.slice(1)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    const run = await settled(synod, run_id);
    expect(run).toMatchObject({ status: 'completed', usage: { tokens: 5, cost_usd: 0.5 } });
    expect(run.steps[0].artifact_ids).toHaveLength(1);
  });

  test('an error that is not retryable fails the step at once', async () => {
    const run_id = await startRun(synod, chain({ draft: task }));
    await workOn({ run_id }, () => Promise.reject(Object.assign(new Error('No.'), { retryable: false })));
    expect(await settled(synod, run_id)).toMatchObject({ error: { code: 'work.failed' } });
  });

  test('it holds as many items as its concurrency, and once stopped hands in those and takes no more', async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.all' } };
    const run_id = await startRun(synod, chain({ each }), { input: { all: [1, 2, 3, 4, 5] } });
    const stop = new AbortController();
    const stopped = once(stop.signal, 'abort');
    let held = 0;
    const errors = await workOn(
      { run_id, concurrency: 3, signal: stop.signal },
      async (_item, { signal }) => {
        if (++held === 3) stop.abort();
        await stopped;
        signal.throwIfAborted();
      },
    );
    expect([held, errors, await countOf(run_id, 'WorkItemCompleted')]).toEqual([3, [], 3]);
    expect((await synod.admin.call('council.get_run', { run_id })).leases).toEqual([]);
  });

  test('a handler is aborted when its usage passes the budget', async () => {
    const run_id = await startRun(synod, chain({ draft: task }), { budget: { max_tokens: 10 } });
    const errors = await workOn({ run_id }, async (_item, { usage, signal }) => {
      usage({ tokens: 11 });
      await once(signal, 'abort');
    });
    expect(errors).toMatchObject([{ code: 'lease.lost' }]);
  });

  /** A gateway that loses the first answer to each operation, after Synod has acted on the call. */
  async function lossyUrl(onLoss = () => {}) {
    const seen = new Set();
    const server = patientServer(async (request, response) => {
      const { url, headers } = request;
      const body = await buffer(request);
      const sent = { authorization: headers.authorization, 'content-type': 'application/json' };
      const answer = await fetch(synod.urls[0] + url, { method: 'POST', headers: sent, body });
      const text = await answer.text();
      if (seen.has(url) || text.startsWith('{"claimed":false'))
        return response.writeHead(answer.status).end(text);
      seen.add(url);
      onLoss();
      return response.destroy();
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  test('a lost answer to a claim or a completion costs no item and no attempt', async () => {
    const run_id = await startRun(synod, chain({ a: task, b: task }));
    const worked = [];
    await workOn(
      { run_id, url: await lossyUrl() },
      ({ node, attempt }) => void worked.push(`${node}${attempt}`),
    );
    expect(worked).toEqual(['a1', 'b1']);
  });

  test('an item that is granted as the worker stops is given back', async () => {
    const run_id = await startRun(synod, chain({ a: task }));
    const stop = new AbortController();
    await workOn({ run_id, url: await lossyUrl(() => stop.abort()), signal: stop.signal }, () =>
      expect.fail(),
    );
    expect((await synod.admin.call('council.get_run', { run_id })).leases).toEqual([]);
  });

  test('a misspelt role is reported at once, and once', async () => {
    await synod.publish(chain({ a: task }));
    const [stop, errors] = [new AbortController(), []];
    const onError = (error) => errors.push(error.message) && stop.abort();
    await workOn({ role: 'wroker', concurrency: 2, signal: stop.signal, onError }, () => ({}));
    expect(errors).toEqual([expect.stringContaining('wroker')]);
  });

  test.each([
    [{ token: 'nobody' }, { code: 'auth.required' }],
    [{ token: undefined }, { message: expect.stringContaining('token is missing') }],
    [{ url: 'localhost:7420' }, { message: expect.stringContaining('url must be') }],
    [{ concurrency: 0 }, { message: expect.stringContaining('concurrency') }],
    [{ lease_sec: 0 }, { code: 'input.invalid' }],
  ])('it does not wait for %j to get better', async (options, error) => {
    await expect(workOn(options, () => ({}))).rejects.toMatchObject(error);
  });

  test("a client takes an editor's URL, and a token as a file has it", async () => {
    const { token, name } = await synod.client('viewer');
    const client = createClient({
      url: ` ${synod.urls[0]}/mcp?toolsets=essentials\n`,
      token: `\uFEFF${token}\r\n`,
    });
    expect(await client.call('auth.whoami')).toMatchObject({ principal: name });
  });
});
