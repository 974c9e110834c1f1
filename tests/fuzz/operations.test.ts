import { inputSchemaOf, isRefusal, operations, runnerOperations } from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { sketchOf } from './arguments.ts';
import { anyPlace, harm, harmed } from './damage.ts';
import { fuzzing } from './length.ts';
import { Memory } from './memory.ts';
import { MockRunner } from './mock-runner.ts';
import { setScene } from './scene.ts';
import { Witness } from './witness.ts';

const catalogue = [...operations, ...runnerOperations];
const TRIES_WITH_OTHER_IDS = 6;
const misses = ['not_found', 'lease.lost', 'council.not_seated', 'version.immutable', 'executor.unavailable'];
const refusal = { error: { code: 'workspace.not_allowed', message: 'No.', hint: 'Allow it.', details: {} } };

/** A call of every operation. Sorting by `place` shuffles them. */
const round = fc.tuple(
  ...catalogue.map((op) =>
    fc.record({
      name: fc.constant(op.name),
      sketch: sketchOf(inputSchemaOf(op)),
      place: anyPlace,
      harm,
      harms: fc.noBias(fc.constantFrom('nothing', 'nothing', 'nothing', 'arguments', 'runner')),
    }),
  ),
);

describeOnBothBackings(
  'fuzzed operations',
  (synod) => {
    const witness = new Witness();

    // An organisation of its own keeps the calls from the real runner of `synod dev`.
    async function play(org, calls) {
      const newAdmin = () => synod.client({ name: 'owner', roles: ['admin'], org });
      const memory = new Memory();
      let admin = await newAdmin();
      const runnerClient = await synod.client({ roles: ['runner'], org });
      const runner = new MockRunner(runnerClient);

      async function call(name, args) {
        // Elsewhere, so that the runner's token goes on working.
        const aside =
          name === 'admin.suspend_tokens' && (await synod.client({ roles: ['admin'], org: 'aside' }));
        const outcome = await witness.call(aside || admin, name, args);
        if (isRefusal(outcome, 'auth.required')) admin = await newAdmin();
        // A token that is listed may be the runner's, which is not to be revoked.
        if (!isRefusal(outcome) && !['admin.list_tokens', 'auth.whoami'].includes(name))
          memory.learn([args, outcome]);
        return outcome;
      }

      await setScene(
        async (name, args) => {
          const outcome = await call(name, args);
          if (isRefusal(outcome)) throw outcome;
          return outcome;
        },
        { runner, memory },
      );
      for (const { name, sketch, harm, harms } of calls.toSorted((a, b) => a.place - b.place)) {
        runner.distort = (answer) =>
          harms === 'runner' ? harmed(harm.source % 2 ? answer : refusal, harm) : answer;
        for (let shift = 0; shift < TRIES_WITH_OTHER_IDS; shift++) {
          const args = sketch(memory.recaller(shift));
          const outcome = await call(name, harms === 'arguments' ? harmed(args, harm) : args);
          if (!isRefusal(outcome, ...misses)) break;
        }
      }
      await runner.stop();
    }

    test('no call gets internal, hangs, or is answered against its schema', { timeout: 0 }, async () => {
      const { seed, numRuns } = fuzzing(1);
      for (let scene = 0; scene < numRuns; scene++) {
        const rounds = fc.sample(round, { seed: seed * 1e6 + scene, numRuns: 2 });
        await play(`scene-${scene}`, rounds.flat());
      }
      expect(witness.faults).toEqual([]);
      expect(witness.answered.size / catalogue.length).toBeGreaterThan(0.75);
    });

    test('all that was stored can be read again, and no stream is parked', { timeout: 0 }, async () => {
      expect(await synod.cli(['rebuild-views'])).toMatchObject({ code: 0 });
      for (const url of synod.processUrls) {
        expect(await (await fetch(`${url}/metrics`)).text()).not.toMatch(/^synod_parked_streams\S* [^0]/m);
      }
    });
  },
  { settings: { SYNOD_MAX_WAIT_MS: '50' } },
);
