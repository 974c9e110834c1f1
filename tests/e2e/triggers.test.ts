import { createHmac } from 'node:crypto';
import { limits } from '@synod/contracts';
import { expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, settled } from './steps/runs.ts';
import { BEARER, deliver, firingsOf, HOOK_SECRET, putWebhook } from './steps/triggers.ts';

const gate = { type: 'human_gate' };

describeOnBothBackings('triggers', (synod) => {
  const call = (name, args) => synod.admin.call(name, args);

  test('a signed delivery starts a run, and its redeliveries to both gateways at once give that run', async () => {
    const { key, url } = await putWebhook(synod, chain({ gate }), {
      webhook: { verify: 'github', filter: 'event.headers["x-github-event"] == "issues"' },
      input: '{"issue": event.body.issue, "headers": event.headers}',
      title: 'Issue {{ event.body.issue.id }}',
      labels: { source: 'github' },
    });
    const body = '{ "issue": { "id": 9007199254740993, "title": "Café" } }\n';
    const signature = `sha256=${createHmac('sha256', HOOK_SECRET).update(body).digest('hex')}`;
    const headers = {
      'x-hub-signature-256': signature,
      'x-github-event': 'issues',
      'x-github-delivery': 'a',
    };
    const answers = await Promise.all(
      [...synod.urls, ...synod.urls, ...synod.urls].map((gateway) => deliver(url, body, headers, gateway)),
    );
    const [{ run_id }] = answers;
    expect(answers).toEqual(answers.map(() => ({ status: 202, run_id })));
    const run = await settled(synod, run_id);
    expect(run).toMatchObject({
      started_by: `system:trigger:${key}`,
      title: 'Issue 9007199254740993',
      labels: { source: 'github' },
      input: { issue: { id: '9007199254740993', title: 'Café' }, headers: { 'x-github-event': 'issues' } },
    });
    expect(JSON.stringify(run)).not.toContain(signature);

    const ping = { ...headers, 'x-github-event': 'ping', 'x-github-delivery': 'b' };
    expect(await deliver(url, body, ping)).toEqual({ status: 200, ignored: 'The filter left it out.' });
    expect(await firingsOf(synod, key)).toMatchObject([
      { outcome: 'ignored', run_id: null, delivery_id: 'b' },
      { outcome: 'started', run_id, delivery_id: 'a', source: 'webhook' },
    ]);
  });

  test('what is wrong with a delivery or a trigger gets a clear error, and starts nothing', async () => {
    const document = chain({ gate });
    const { key, url } = await putWebhook(synod, document);
    const faultOf = async (...args) => {
      const { status, error } = await deliver(...args);
      return [status, error.code, error.message];
    };
    expect(await faultOf(url, {}, { authorization: 'Bearer guess' })).toEqual([
      401,
      'auth.required',
      "The header authorization does not prove the trigger's secret.",
    ]);
    const oversized = { text: 'x'.repeat(limits.request_bytes.max) };
    expect(await faultOf(url, oversized, BEARER)).toEqual([
      413,
      'limit.exceeded',
      expect.stringContaining('request_bytes'),
    ]);
    expect(await faultOf(`${url}-other`, {}, BEARER)).toEqual([404, 'not_found', expect.any(String)]);
    expect(await firingsOf(synod, key)).toEqual([]);
    expect(await faultOf(url, '{"a":', BEARER)).toEqual([
      400,
      'input.invalid',
      'The body is neither JSON nor a form.',
    ]);

    const { warning } = await putWebhook(synod, document, { webhook: { secret: 'unset' } });
    expect(warning).toContain('The secret "unset" is not set.');
    expect(await faultOf(url, {}, BEARER)).toEqual([424, 'secret.missing', 'The secret "unset" is not set.']);
    expect(await firingsOf(synod, key)).toMatchObject([
      { outcome: 'failed', run_id: null, code: 'secret.missing' },
      { outcome: 'failed', run_id: null, code: 'input.invalid' },
    ]);

    for (const [schedule, fault] of [
      [{ cron: '61 * * * *' }, 'minute: 61'],
      [{ cron: '0 9 * * *', timezone: 'Europe/Pariss' }, 'There is no time zone'],
    ]) {
      const put = call('trigger.put', { key: 'bad', harness_id: key, schedule });
      expect((await expectRefusal(put, 'input.invalid')).message).toContain(fault);
    }
    await expectRefusal(call('trigger.get', { key: 'bad' }), 'not_found');
    expect((await call('council.list_runs', { harness_id: key })).runs).toEqual([]);
  });

  test('a delivery that failed starts its run when it comes again after the trigger is mended, and only then', async () => {
    const document = chain({ gate });
    const { key, url } = await putWebhook(synod, document, { input: 'event.body.isue' });
    const again = () => deliver(url, { issue: { id: 1 } }, { ...BEARER, 'idempotency-key': 'k' });
    expect(await again()).toEqual({
      status: 200,
      ignored: expect.stringContaining('There is no key "isue"'),
    });
    await putWebhook(synod, document, { input: 'event.body.issue' });
    const { run_id } = await again();
    await putWebhook(synod, document, { enabled: false });
    expect(await again()).toEqual({ status: 202, run_id });
    expect(await deliver(url, {}, BEARER)).toEqual({ status: 200, ignored: 'The trigger is disabled.' });
    expect(await firingsOf(synod, key)).toMatchObject([
      { outcome: 'ignored' },
      { outcome: 'started', run_id },
    ]);
  });

  test('allow_requester: false bars whoever last put the trigger or fired it, also in a child', async () => {
    const [author, firer] = await Promise.all([1, 2].map(() => synod.client(['operator', 'approver'])));
    const child = await synod.publish(chain({ gate: { ...gate, config: { allow_requester: false } } }));
    const parent = chain({ child: { type: 'child_run', config: { harness: child.key, input: '{}' } } });
    await putWebhook(synod, parent);
    const { key } = await putWebhook(synod, parent, {}, author);
    await firer.call('trigger.fire', { key });
    const pending = async () =>
      (await call('approval.list', {})).approvals.filter(({ harness_key }) => harness_key === child.key);
    await expect.poll(pending).toHaveLength(1);
    const [{ approval_id }] = await pending();
    const approve = (client) => client.call('approval.decide', { approval_id, decision: 'approve' });
    for (const barred of [author, firer]) await expectRefusal(approve(barred), 'auth.forbidden');
    expect(await approve(synod.admin)).toMatchObject({ status: 'approved' });
    await expectRefusal(synod.client({ name: `system:trigger:${key}`, roles: ['worker'] }), 'input.invalid');
  });

  test("a team's trigger starts that team's runs, and no other team sees or changes it", async () => {
    const [ours, theirs] = await Promise.all(['a', 'b'].map((team) => synod.client([`operator@${team}`])));
    const document = chain({ gate });
    const { key, url } = await putWebhook(synod, document, {}, ours);
    const { run_id } = await deliver(url, {}, BEARER);
    expect(await ours.call('council.get_run', { run_id })).toMatchObject({ team: 'a' });
    expect((await ours.call('trigger.list', {})).triggers).toMatchObject([{ key, last_firing: { run_id } }]);
    expect((await theirs.call('trigger.list', {})).triggers).toEqual([]);
    for (const verb of ['get', 'fire', 'delete'])
      await expectRefusal(theirs.call(`trigger.${verb}`, { key }), 'not_found');
    await expectRefusal(putWebhook(synod, document, {}, theirs), 'state.conflict');

    await ours.call('trigger.fire', { key });
    const audited = async () => (await call('audit.list', { action: 'trigger.fire', target: key })).entries;
    await expect.poll(audited).toMatchObject([{ actor: ours.name, team: 'a' }]);
  });

  test('a schedule from a file fires by itself, and the command line shows it', async () => {
    const cli = cliOf(synod);
    const { key } = await synod.publish(chain({ gate }));
    const stdin = `key: often\nharness_id: ${key}\ninput: '{"at": event.scheduled_at}'\nschedule: { cron: "* * * * * *" }\n`;
    expect(await cli.ok(['triggers', 'apply', '-'], { stdin })).toMatch(/^often was put\. It fires next at /);
    const started = async () => (await firingsOf(synod, 'often')).filter(({ run_id }) => run_id);
    await expect.poll(started).toHaveLength(1);
    const [{ run_id, scheduled_at }] = await started();
    expect(await call('council.get_run', { run_id })).toMatchObject({ input: { at: scheduled_at } });
    const shown = await cli.ok(['triggers', 'get', 'often']);
    expect(shown).toContain(`started\t${run_id}`);
    expect(shown).toMatch(/^Input\n.*event\.scheduled_at/m);
    await cli.ok(['triggers', 'delete', 'often']);
    expect((await call('trigger.list', {})).triggers.map((trigger) => trigger.key)).not.toContain('often');
    const line = { cron: '30 2 * * *', timezone: 'America/New_York', after: '2030-03-09 12:00Z', count: 2 };
    expect(await call('trigger.preview', line)).toEqual({
      times: ['2030-03-10T07:00:00.000Z', '2030-03-11T06:30:00.000Z'],
    });
  });
});
