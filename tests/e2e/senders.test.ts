import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startAlertmanager, startGitea } from '../servers/index.ts';
import { describeOnBothBackings, repositoryRoot, startReceiver } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { chain, settled, workOn } from './steps/runs.ts';
import { firingsOf, HOOK_SECRET, putWebhook } from './steps/triggers.ts';

const example = (name) => join(repositoryRoot, 'examples', name);

/** One for both backings. */
let gitea: ReturnType<typeof startGitea> | undefined;
afterAll(async () => (await gitea)?.server.stop());

function alertmanagerFor(urls) {
  const http_config = { authorization: { credentials: HOOK_SECRET } };
  return startAlertmanager({
    route: {
      receiver: 'synod',
      group_by: ['service'],
      group_wait: '0s',
      group_interval: '200ms',
      repeat_interval: '200ms',
    },
    receivers: [{ name: 'synod', webhook_configs: urls.map((url) => ({ url, http_config })) }],
  });
}

describeOnBothBackings('real senders of webhooks', (synod) => {
  test("Alertmanager's alert is one run however often it repeats, its end is a signal, and the next is a new run", async () => {
    synod.setSecret('alertmanager', HOOK_SECRET);
    await synod.publish(readFileSync(example('incident.yaml'), 'utf8'));
    const { url, received } = await startReceiver();
    await synod.admin.call('connection.put', { key: 'chat', type: 'http', url });
    const events = ['approval.requested', 'run.completed', 'trigger.failed'];
    await synod.admin.call('subscription.put', { key: 'incidents', connection: 'chat', events });
    const announced = () => received.map(({ body }) => JSON.parse(body));
    const applied = await cliOf(synod).ok(['triggers', 'apply', example('triggers/incident.yaml')]);
    const alertmanager = await alertmanagerFor(applied.match(/http\S+/g));
    onTestFinished(() => alertmanager.stop());
    async function alert(more = {}) {
      const labels = { alertname: 'Errors', service: 'shop' };
      const response = await fetch(`${alertmanager.url}/api/v2/alerts`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify([{ labels, annotations: { summary: 'Errors are up.' }, ...more }]),
      });
      expect(response.status).toBe(200);
    }
    const runsOf = async (key) => (await firingsOf(synod, key)).flatMap(({ run_id }) => run_id ?? []);

    await alert();
    await expect.poll(async () => (await runsOf('alert-firing')).length).toBeGreaterThanOrEqual(3);
    const [run_id, ...repeats] = await runsOf('alert-firing');
    expect(new Set(repeats)).toEqual(new Set([run_id]));
    await workOn(synod.admin, run_id, { cause: 'The last release.' });
    const { title, input, approvals } = await settled(synod, run_id);
    expect({ title, input }).toEqual({
      title: 'shop: Errors',
      input: { service: 'shop', alert: 'Errors are up.' },
    });
    const [{ approval_id }] = approvals;
    const asked = {
      type: 'approval.requested',
      data: { run_id, approval_id, message: expect.stringContaining('shop') },
    };
    await expect.poll(announced).toMatchObject([asked]);
    await synod.admin.call('approval.decide', { approval_id, decision: 'approve', option: 'rollback' });
    await workOn(synod.admin, run_id);

    await alert({ endsAt: new Date().toISOString() });
    expect(await settled(synod, run_id)).toMatchObject({
      status: 'completed',
      output: { remedy: 'rollback' },
    });
    await expect.poll(() => runsOf('alert-resolved')).toEqual([run_id]);
    await expect.poll(announced).toMatchObject([asked, { type: 'run.completed', data: { run_id } }]);

    await alert();
    await expect.poll(async () => new Set(await runsOf('alert-firing')).size).toBe(2);
  });

  test("Gitea's signed deliveries start runs, as JSON and as a form", async () => {
    gitea ??= startGitea();
    const { admin } = await gitea;
    const repository = `/repos/${admin.name}/${synod.backing}`;
    await admin.api('POST', '/user/repos', { name: synod.backing });
    const { key, url } = await putWebhook(synod, chain({ gate: { type: 'human_gate' } }), {
      webhook: { verify: 'gitea', filter: 'event.headers["x-gitea-event"] == "issues"' },
      input: '{"title": event.body.issue.title}',
    });
    for (const content_type of ['json', 'form']) {
      const config = { url, content_type, secret: HOOK_SECRET };
      await admin.api('POST', `${repository}/hooks`, {
        type: 'gitea',
        active: true,
        events: ['issues'],
        config,
      });
    }
    const title = 'Café & <b>crème</b> cost 1+1';
    await admin.api('POST', `${repository}/issues`, { title });
    await expect
      .poll(() => firingsOf(synod, key))
      .toMatchObject([{ outcome: 'started' }, { outcome: 'started' }]);
    for (const { run_id } of await firingsOf(synod, key))
      expect(await settled(synod, run_id)).toMatchObject({ input: { title } });
  });
});
