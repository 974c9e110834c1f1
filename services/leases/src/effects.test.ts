import { tryEffect } from '@synod/contracts';
import { handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startLeases } from './index.ts';

const key = 'a'.repeat(24);

test.each([
  [
    'a run',
    'run',
    (due_at_ms) => [
      { type: 'EffectRequested', effect_id: 'tell', kind: 'anything', due_at_ms },
      { type: 'RunStatusChanged', status: 'cancelled' },
    ],
    'tell',
  ],
  [
    'a session that 0.1.0 deleted',
    'session',
    (erase_again_at_ms) => [{ type: 'SessionClosed' }, { type: 'SessionDeleted', erase_again_at_ms }],
    'erase',
  ],
])(
  '%s is tracked past its end and a restart, until its effect is due',
  async (_, category, events, effect_id) => {
    const env = await openTestEnvironment();
    const dueAtMs = env.clock.now() + 3_600_000;
    const asked = [];
    const orchestrator = await serve(env, 'orchestrator', [
      handleMethod(tryEffect, async (request) => {
        asked.push(request);
        return { due_at_ms: null };
      }),
    ]);
    onTestFinished(orchestrator.stop);
    await storeCommit(env, { org: 'acme', category, key, version: 1 }, events(dueAtMs));
    const first = await startLeases(env);
    for (let sweeps = 0; sweeps < 10; sweeps++) await env.clock.turn(1000);
    await first.stop();
    expect(asked).toEqual([]);

    env.clock.advance(dueAtMs - env.clock.now());
    onTestFinished((await startLeases(env)).stop);
    env.clock.advance(0);
    await expect.poll(() => asked, { interval: 1 }).toEqual([{ org: 'acme', category, key, effect_id }]);
  },
);
