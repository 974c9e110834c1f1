import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { describeOnBothBackings, sendJson, startReceiver } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, claimFrom, settled, startRun, task, workOn } from './steps/runs.ts';
import { PATIENTLY } from './steps/tasks.ts';

const GIGABYTE = Array.from({ length: 16_384 }).fill(Buffer.alloc(65_536));
const typesOf = ({ received }) => received.map(({ body }) => JSON.parse(body).type);

describeOnBothBackings('notifications', (synod) => {
  const call = (operation, args) => synod.admin.call(operation, args);
  const deliveriesOf = async (key) => (await call('subscription.get', { key })).deliveries;

  /** Each test has a team of its own, so that it hears nothing of the others. */
  async function subscribe(key, team, events, answer?, more = {}) {
    const receiver = await startReceiver(answer);
    await call('connection.put', { key, type: 'http', url: receiver.url });
    await call('subscription.put', { key, connection: key, team, events, ...more });
    return receiver;
  }

  test("a run's gate, end and spend arrive signed and in Slack's form, without inputs, secrets or mentions", async () => {
    const secret = `whsec_${randomBytes(32).toString('base64')}`;
    synod.setSecret('signing', secret);
    const events = [
      'run.started',
      'approval.requested',
      'approval.decided',
      'run.completed',
      'team.budget_warning',
    ];
    const hook = await subscribe('signed', 'ops', events, undefined, { signing_secret: 'signing' });
    const slack = await startReceiver((response, { url }) => response.writeHead(410).end(url));
    synod.setSecret('slack', `${slack.url}/services/marker-address`);
    await call('connection.put', { key: 'chat', type: 'slack', secret: 'slack' });
    const saved = await cliOf(synod).run([
      'subscriptions',
      'put',
      'chat',
      '--connection',
      'chat',
      '--event',
      'approval.requested',
    ]);
    expect(saved.stdout).toContain('Saved the subscription chat.');
    await call('team.put', { key: 'ops', budget: { max_cost_usd: 1, period: 'month' } });

    const gate = { type: 'human_gate', config: { message: 'Restart it, <!channel>?' } };
    const document = chain({ look: task, gate });
    const args = {
      team: 'ops',
      title: '<@U1>',
      labels: { env: 'prod' },
      input: { password: 'marker-input' },
    };
    const run_id = await startRun(synod, document, args);
    await startRun(synod, chain({ a: task }), { team: 'others' });
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await call('work.complete', {
      lease_token,
      output: { found: 'marker-output' },
      usage: { cost_usd: 0.8 },
    });
    await expect.poll(() => typesOf(hook), PATIENTLY).toContain('approval.requested');
    const { approval_id } = JSON.parse(hook.received[typesOf(hook).indexOf('approval.requested')].body).data;
    const approver = await synod.client('approver');
    const { digest } = await approver.call('approval.get', { approval_id });
    await approver.call('approval.decide', { approval_id, digest, decision: 'approve' });

    await expect.poll(() => [...new Set(typesOf(hook))].sort(), PATIENTLY).toEqual(events.toSorted());
    const verified = hook.received.map(({ body, headers }) =>
      new Webhook(secret).verify(body, headers as never),
    );
    const dataOf = (type) => verified[typesOf(hook).indexOf(type)].data;
    const { title, labels } = args;
    expect(dataOf('run.completed')).toMatchObject({
      run_id,
      harness_key: document.key,
      title,
      labels,
      team: 'ops',
    });
    const decided = {
      approval_id,
      message: gate.config.message,
      decided_by: approver.name,
      status: 'approved',
    };
    expect(dataOf('approval.decided')).toMatchObject(decided);
    expect(dataOf('team.budget_warning')).toMatchObject({ percent: 80, spent_usd: 0.8 });
    expect(verified.filter(({ data }) => data.team !== 'ops')).toEqual([]);

    await expect.poll(() => deliveriesOf('chat'), PATIENTLY).toMatchObject([{ status: 'failed' }]);
    expect(slack.received[0].body).toContain('Restart it, &lt;!channel&gt;?');
    expect(slack.received[0].body).not.toMatch(/<[!@]/);
    const { stdout } = await cliOf(synod).run(['subscriptions', 'get', 'chat']);
    expect(stdout).toContain('The receiver answered with the status 410.');
    const told = JSON.stringify([
      stdout,
      hook.received,
      slack.received[0].body,
      await call('subscription.list', {}),
    ]);
    for (const marker of ['marker-', secret.slice(6)]) expect(told).not.toContain(marker);
  });

  test('a receiver that hangs, answers 500 or sends a gigabyte delays no run and no other, and gets what it missed', async () => {
    const hung = [];
    let isBack = false;
    const answers = {
      hangs: (response) => (isBack ? sendJson(response, {}) : hung.push(response)),
      fails: (response) => sendJson(response, {}, isBack ? 200 : 500),
      floods: (response) => Readable.from(GIGABYTE).pipe(response.writeHead(isBack ? 200 : 502)),
      healthy: undefined,
    };
    const keys = Object.keys(answers);
    const receivers = await Promise.all(
      keys.map((key) => subscribe(key, 'sre', ['run.completed'], answers[key])),
    );
    const document = chain({ a: task });
    const finish = async () => {
      const run_id = await startRun(synod, document, { team: 'sre' });
      await workOn(synod.admin, run_id);
      expect(await settled(synod, run_id)).toMatchObject({ status: 'completed' });
    };
    const statusesOf = async (key) => (await deliveriesOf(key)).map(({ status }) => status);

    await finish();
    await expect.poll(() => receivers.every(({ received }) => received.length > 0), PATIENTLY).toBe(true);
    await finish();
    await expect.poll(() => statusesOf('healthy'), PATIENTLY).toEqual(['delivered', 'delivered']);
    expect(hung.map(({ destroyed }) => destroyed)).toEqual([false]);
    for (const key of keys.slice(0, 3)) expect(await statusesOf(key)).toEqual(['pending', 'pending']);

    isBack = true;
    hung[0].destroy();
    for (const [at, key] of keys.entries()) {
      await expect.poll(() => statusesOf(key), PATIENTLY).toEqual(['delivered', 'delivered']);
      const ids = new Set(receivers[at].received.map(({ headers }) => headers['webhook-id']));
      expect(ids).toEqual(new Set((await deliveriesOf(key)).map(({ id }) => id)));
    }
  });
});
