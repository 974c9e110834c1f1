import { getSubscription, putConnection, putSubscription, TEAMS_KEY } from '@synod/contracts';
import { callOperation } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startConnector } from '../index.ts';
import { admin } from '../testing/connector.ts';
import { sendJson, startReceiver } from '../testing/receiver.ts';

test('two replicas that follow an outage send what waited and what happened meanwhile, and nothing again', async () => {
  const env = await openTestEnvironment();
  const start = () => startConnector(env, { allow: ['127.0.0.1'] });
  const call = (op, args) =>
    callOperation(env.bus, op, op.input.parse(args), { key: 'call', operation: op.name, caller: admin });
  const warn = (team, version) =>
    storeCommit(env, { org: admin.org, category: 'team', key: TEAMS_KEY, version }, [
      { type: 'BudgetWarned', team },
    ]);
  const statuses = async () => {
    env.clock.advance(500);
    const { deliveries } = await call(getSubscription, { key: 'all' });
    return deliveries.map(({ about, response_status }) => `${about} ${response_status}`).sort();
  };
  const until = (expected) => expect.poll(statuses, { interval: 2 }).toEqual(expected);
  const taken = [];
  let isUp = true;
  const { url } = await startReceiver((response, { body }) => {
    if (isUp) taken.push(JSON.parse(body).data.team);
    sendJson(response, {}, isUp ? 200 : 500);
  });

  const first = await start();
  await call(putConnection, { key: 'hook', type: 'http', url });
  await call(putSubscription, { key: 'all', connection: 'hook', events: ['team.budget_warning'] });
  await warn('sent', 1);
  await until(['sent 200']);
  isUp = false;
  await warn('waiting', 2);
  await until(['sent 200', 'waiting 500']);
  await first.stop();

  await warn('meanwhile', 3);
  isUp = true;
  for (const replica of await Promise.all([start(), start()])) onTestFinished(replica.stop);
  await until(['meanwhile 200', 'sent 200', 'waiting 200']);
  expect(taken.sort()).toEqual(['meanwhile', 'sent', 'waiting']);
});
