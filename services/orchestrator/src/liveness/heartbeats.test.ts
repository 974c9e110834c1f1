import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Heartbeats } from './heartbeats.ts';
import { Reachability } from './reachability.ts';

test.each([
  ['work item', 'first', { id: 'lease_1' }, []],
  ['work item', 'second', { id: 'lease_1' }, ['before']],
  ['task', 'second', {}, ['before']],
])("a %s's %s heartbeat is not kept if it lands after the erasure", async (_kind, _which, named, earlier) => {
  const env = await openTestEnvironment();
  const heartbeats = new Heartbeats(env, new Reachability(env));
  const lease = { ...named, token_hash: 'hash', lease_sec: 60, expires_at_ms: env.clock.now() + 60_000 };
  for (const progress of earlier) await heartbeats.renew('acme', lease, { progress });

  await heartbeats.erase('acme', [lease]);
  env.clock.advance(5000);
  await heartbeats.renew('acme', lease, { progress: 'a secret' });
  expect((await heartbeats.last('acme', lease)).progress).toBeUndefined();
});
