import { everyTeamOf, type RunEvent, type SlotsEvent, SYSTEM_ACTOR } from '@synod/contracts';
import { isErased } from '@synod/eventing';
import type { EffectHost, EffectKind } from '../../effects/driver.ts';
import type { Effect } from '../../effects/state.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { ask, leave, REPLACE_RUN, slotsKeyOf, standingOf } from '../../slots/rules.ts';
import { GRANT_SLOT, type Slots, type Turn } from '../../slots/state.ts';
import { failureFor, requestOf, takeSlot, wantsSlot } from '../concurrency.ts';
import type { RunStream } from '../engine/aggregate.ts';
import { cancel, failRun } from '../engine/lifecycle.ts';
import { runTarget } from '../engine/runs.ts';
import type { Run } from '../state.ts';
import { runIn } from '../steps/effects.ts';

// A run and the stream of its concurrency key tell each other by effects, so no crash comes between the two.

export function askForSlot({ slots }: Orchestrator): EffectKind<RunStream, RunEvent> {
  return {
    prepare(stream, { args }, { org }) {
      const request = requestOf(runIn(stream), Number(args?.turn));
      const key = slotsKeyIn(stream);
      return async () => {
        const standing = await slots.execute({
          org,
          key,
          actor: SYSTEM_ACTOR,
          decide: (state) => ask(state, request),
          answer: (state) => standingOf(state, request),
        });
        return (later) => {
          const run = runIn(later);
          if (standing === 'waiting' || !wantsSlot(run, request.turn)) return [];
          return standing === 'holding'
            ? takeSlot(run, request.turn)
            : failRun(run, failureFor(run, standing));
        };
      };
    },
  };
}

export function returnSlot(orchestrator: Orchestrator): EffectKind<RunStream, RunEvent> {
  return {
    prepare(stream, { args }, { org }) {
      const turn = { run_id: runIn(stream).id, turn: Number(args?.turn) };
      const key = slotsKeyIn(stream);
      return async () => {
        await freeSlot(orchestrator, org, key, turn);
        return () => [];
      };
    },
  };
}

export function freeSlot({ slots }: Orchestrator, org: string, key: string, turn: Turn): Promise<void> {
  return slots.execute({
    org,
    key,
    actor: SYSTEM_ACTOR,
    decide: (state) => leave(state, turn),
    answer: () => {},
  });
}

export function slotEffects({ slots, runs }: Orchestrator): EffectHost<Slots, SlotsEvent> {
  /** Changes the run that an effect names. Its slot is freed if it no longer wants it then. */
  const onRun = (
    decide: (run: Run, turn: number, effect: Effect) => RunEvent[],
  ): EffectKind<Slots, SlotsEvent> => ({
    prepare:
      (_slots, effect, { org }) =>
      async () => {
        const [run_id, turn] = [String(effect.args?.run_id), Number(effect.args?.turn)];
        const isWanted = await runs
          .change(runTarget(everyTeamOf(org), run_id), {
            actor: SYSTEM_ACTOR,
            decide: (run) => (wantsSlot(run, turn) ? decide(run, turn, effect) : []),
            answer: (run) => wantsSlot(run, turn),
          })
          .catch((error: unknown) => {
            if (!isErased(error)) throw error;
            return false;
          });
        return (state) => (isWanted ? [] : leave(state, { run_id, turn }));
      },
  });
  return {
    repository: slots,
    effectsOf: ({ effects }) => effects,
    kinds: {
      [GRANT_SLOT]: onRun(takeSlot),
      [REPLACE_RUN]: onRun((run, _turn, { args }) =>
        cancel(run, `Replaced by ${args?.by}, which has the same concurrency key.`),
      ),
    },
  };
}

function slotsKeyIn(stream: RunStream): string {
  const { harness_id, concurrency, team } = runIn(stream).created;
  return slotsKeyOf(harness_id, concurrency?.key ?? '', team);
}
