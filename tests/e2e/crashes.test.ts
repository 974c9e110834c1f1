import { isRefusal, serviceNames } from '@synod/contracts';
import { expect, test, vi } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, claimFrom, historyOf, listAll, settled, startRun, task, workOn } from './steps/runs.ts';
import { BEARER, deliver, putWebhook } from './steps/triggers.ts';

/** What a careful client does: it repeats a call for as long as Synod is away. */
function patient(client) {
  return {
    async call(name, args) {
      let outcome = { error: undefined, answer: undefined };
      await expect
        .poll(
          async () => {
            outcome = await client.call(name, args).then(
              (answer) => ({ answer }),
              (error) => ({ error }),
            );
            return isRefusal(outcome.error, 'unavailable');
          },
          { timeout: 120_000, interval: 500 },
        )
        .toBe(false);
      if (outcome.error) throw outcome.error;
      return outcome.answer;
    },
  };
}

describeOnBothBackings(
  'crashes',
  (synod) => {
    test('killing every process mid-run loses nothing that was acknowledged', {
      timeout: 300_000,
    }, async () => {
      const worker = patient(await synod.client('worker'));
      const document = chain(
        { a: task, b: task, c: task, d: task },
        { policies: { retry: { max_attempts: 10 } } },
      );
      const runIds = await Promise.all(Array.from({ length: 30 }, () => startRun(synod, document)));
      const acknowledged = [];
      let restarted: Promise<void> | undefined;

      async function work(agent_id) {
        while (acknowledged.length < 120) {
          const claim = await worker.call('work.claim', { agent_id, lease_sec: 8, wait_ms: 500 });
          if (!claim.claimed) continue;
          const output = { by: agent_id, item: claim.work_item_id };
          try {
            await worker.call('work.complete', { lease_token: claim.lease_token, output });
            acknowledged.push(output);
          } catch (error) {
            if (!isRefusal(error, 'lease.lost')) throw error;
          }
          if (acknowledged.length >= 50) restarted ??= synod.killAll().then(() => synod.restart());
        }
      }
      await Promise.all(Array.from({ length: 12 }, (_element, number) => work(`agent-${number}`)));
      await restarted;

      const runs = await Promise.all(runIds.map((run_id) => settled(synod, run_id)));
      expect(runs.map(({ status }) => status)).toEqual(runIds.map(() => 'completed'));
      const stored = runs.flatMap(({ steps }) => steps.flatMap(({ output }) => output ?? []));
      const byItem = (a, b) => a.item.localeCompare(b.item);
      expect(stored.sort(byItem)).toEqual(acknowledged.sort(byItem));
      await expect
        .poll(
          async () =>
            (await listAll(synod.admin, 'council.list_runs', 'runs', { status: 'completed' })).length,
        )
        .toBe(30);
    });

    test('open work, approvals and deadlines outlive a restart, and a holder gets time to come back', async () => {
      const worker = await synod.client('worker');
      const [open, held, abandoned] = [
        await startRun(synod, chain({ a: task })),
        await startRun(synod, chain({ a: task })),
        await startRun(synod, chain({ a: task })),
      ];
      const gated = await startRun(synod, chain({ gate: { type: 'human_gate' }, after: task }));
      const timed = await startRun(
        synod,
        chain({ gate: { type: 'human_gate', config: { timeout_sec: 3 } } }),
      );
      const lease = await claimFrom(worker, held, { lease_sec: 10 });
      await claimFrom(worker, abandoned, { lease_sec: 2 });

      await synod.killAll();
      await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(lease.lease_expires_at));
      await synod.restart();

      await synod.admin.call('council.advance_run', { run_id: held });
      expect(await worker.call('work.complete', { lease_token: lease.lease_token })).toMatchObject({
        run_status: 'completed',
      });
      const found = [await workOn(worker, undefined), await workOn(worker, undefined)];
      expect(found).toMatchObject([
        { run_id: open, attempt: 1 },
        { run_id: abandoned, attempt: 2 },
      ]);
      await expect.poll(() => settled(synod, timed)).toMatchObject({ error: { code: 'approval.expired' } });

      const pending = async () => (await synod.admin.call('approval.list', { status: 'pending' })).approvals;
      await expect.poll(pending).toMatchObject([{ run_id: gated }]);
      await synod.admin.call('approval.decide', {
        approval_id: (await pending())[0].approval_id,
        decision: 'approve',
      });
      expect((await workOn(worker, undefined)).run_id).toBe(gated);
    });

    test.runIf(synod.backing === 'cluster')(
      'a run goes on when one replica of each service dies',
      async () => {
        const worker = patient(await synod.client('worker'));
        const runIds = await Promise.all(
          Array.from({ length: 6 }, () => startRun(synod, chain({ a: task, b: task }))),
        );
        const claims = await Promise.all(runIds.map((run_id) => claimFrom(worker, run_id)));
        await Promise.all(
          ['gateway', 'builder', 'orchestrator', 'leases', 'projector', 'connector'].map((service) =>
            synod.kill(service, 0),
          ),
        );
        for (const { lease_token } of claims) await worker.call('work.complete', { lease_token });
        for (const _run of runIds) await workOn(worker, undefined);
        for (const run_id of runIds) {
          const started = (await historyOf(synod, run_id)).filter(({ type }) => type === 'StepStarted');
          expect(started.map(({ data }) => data.node)).toEqual(['a', 'b', 'done']);
        }
        await synod.restart();
      },
    );

    test('each scheduled time and each redelivered webhook starts one run, whichever replicas die', async () => {
      const admin = patient(synod.admin);
      const { key, url } = await putWebhook(synod, chain({}), { title: 'Delivery {{ event.body.id }}' });
      const schedule = { cron: '* * * * * *', overlap: 'allow' };
      const everySecond = { key: 'second', harness_id: key, title: '{{ event.scheduled_at }}', schedule };
      await admin.call('trigger.put', everySecond);
      const firings = async () => (await admin.call('trigger.get', { key: 'second' })).firings.toReversed();
      const runsByDelivery = [];
      let isOver = false;

      /** Sends to each gateway at once, and again for as long as that one is away. */
      async function redeliver(id) {
        const headers = { ...BEARER, 'idempotency-key': String(id) };
        const send = (gateway) =>
          deliver(url, { id }, headers, gateway).then(
            ({ run_id }) => run_id,
            () => {},
          );
        const gateways = [...synod.urls, synod.urls[0]];
        return Promise.all(
          gateways.map((one) => vi.waitUntil(() => send(one), { timeout: 90_000, interval: 250 })),
        );
      }
      async function sender() {
        while (!isOver) {
          const id = runsByDelivery.push([]) - 1;
          runsByDelivery[id] = await redeliver(id);
        }
      }
      await expect.poll(firings).not.toEqual([]);
      const senders = Promise.all([sender(), sender(), sender()]);
      await expect.poll(() => runsByDelivery.length, { interval: 5 }).toBeGreaterThan(6);
      await Promise.all(serviceNames.map((service) => synod.kill(service, 0)));
      isOver = true;
      await synod.restart();
      const backAt = new Date().toISOString();
      await senders;
      await expect
        .poll(async () => (await firings()).some((one) => one.run_id && one.scheduled_at > backAt))
        .toBe(true);
      await admin.call('trigger.put', { ...everySecond, enabled: false });

      expect(runsByDelivery.filter((runIds) => new Set(runIds).size !== 1)).toEqual([]);
      await vi.waitFor(
        async () => {
          const fired = await firings();
          const follows = fired.map(
            ({ scheduled_at, missed_until = scheduled_at }) => Date.parse(missed_until) + 1000,
          );
          expect(fired.slice(1).map(({ scheduled_at }) => Date.parse(scheduled_at))).toEqual(
            follows.slice(0, -1),
          );
          const runs = await listAll(admin, 'council.list_runs', 'runs', { harness_id: key });
          expect(runs.map(({ title }) => title).sort()).toEqual(
            [
              ...fired.filter(({ outcome }) => outcome !== 'missed').map(({ scheduled_at }) => scheduled_at),
              ...runsByDelivery.map((_runIds, id) => `Delivery ${id}`),
            ].sort(),
          );
        },
        { timeout: 120_000, interval: 250 },
      );
    });

    test('rebuilt views equal the originals', async () => {
      const lists = () =>
        Promise.all([
          listAll(synod.admin, 'council.list_runs', 'runs'),
          listAll(synod.admin, 'approval.list', 'approvals'),
          listAll(synod.admin, 'harness.list', 'harnesses'),
          listAll(synod.admin, 'trigger.list', 'triggers'),
        ]);
      const run_id = await startRun(synod, chain({ gate: { type: 'human_gate' } }));
      await expect.poll(async () => (await lists())[1].map((approval) => approval.run_id)).toContain(run_id);
      await expect
        .poll(async () => (await lists())[0].filter(({ ended_at }) => !ended_at).map((run) => run.run_id))
        .toEqual([run_id]);
      const before = await lists();
      expect(await synod.cli(['rebuild-views'])).toMatchObject({ code: 0 });
      expect(await lists()).toEqual(before);
    });
  },
  { apart: true },
);
