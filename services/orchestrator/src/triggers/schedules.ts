import {
  everyTeamOf,
  type FiringEvent,
  type FiringView,
  hasEnded,
  isoTime,
  isRefusal,
  SYSTEM_ACTOR,
  type TriggerEvent,
} from '@synod/contracts';
import { streamKeyOf } from '@synod/eventing';
import { type EffectHost, simpleEffect } from '../effects/driver.ts';
import type { Orchestrator } from '../orchestrator.ts';
import { runTarget } from '../runs/engine/runs.ts';
import { missedUntil, nextTime } from './cron.ts';
import { fire, noRun, type Occasion, onceFor, recover } from './fire.ts';
import { FIRE_SCHEDULE, PLAN_FIRING, type Plan, plan, RECOVER_FIRING } from './rules.ts';
import type { FiringState, TriggerState } from './triggers.ts';

// A schedule is a chain of short streams, one for each time. A time's effect is settled only once the next is
// planned, so the chain never breaks, and a stream's key follows from its time, so two tries plan the same one.

export function triggerEffects(orchestrator: Orchestrator): EffectHost<TriggerState, TriggerEvent> {
  return {
    repository: orchestrator.triggers.repository,
    effectsOf: ({ effects }) => effects,
    kinds: {
      [PLAN_FIRING]: simpleEffect((_state, { args }, { org }) => planFiring(orchestrator, org, args as Plan)),
    },
  };
}

export function firingEffects(orchestrator: Orchestrator): EffectHost<FiringState, FiringEvent> {
  return {
    repository: orchestrator.triggers.firings,
    effectsOf: ({ effects }) => effects,
    kinds: {
      [FIRE_SCHEDULE]: simpleEffect(async ({ planned, fired }, _effect, { org }) => {
        if (planned) await fireTime(orchestrator, org, planned, fired?.firing);
      }),
      [RECOVER_FIRING]: simpleEffect(async ({ begun }, _effect, stream) => {
        if (begun) await recover(orchestrator, stream, begun);
      }),
    },
  };
}

function keyOf({ series_id, scheduled_at_ms }: Plan): string {
  return streamKeyOf(series_id, scheduled_at_ms);
}

function planFiring({ triggers }: Orchestrator, org: string, wanted: Plan): Promise<void> {
  return triggers.firings.execute({
    org,
    key: keyOf(wanted),
    isNew: true,
    actor: SYSTEM_ACTOR,
    decide: ({ planned }) => plan(planned, wanted),
    answer: () => {},
  });
}

async function fireTime(
  orchestrator: Orchestrator,
  org: string,
  planned: Plan,
  earlier?: FiringView,
): Promise<void> {
  const { series_id, scheduled_at_ms: dueMs } = planned;
  const trigger = await orchestrator.triggers.find(org, planned.trigger);
  const schedule = trigger?.definition.schedule;
  if (!schedule || trigger.series_id !== series_id) return;

  const scheduled_at = isoTime(dueMs);
  const look: Occasion['look'] = async () => {
    // An earlier try got this far, and later times may have fired since.
    if (earlier) return earlier;
    const untilMs = missedUntil(schedule, dueMs, orchestrator.env.clock.now());
    if (untilMs !== undefined) {
      const reason = `Synod could not fire ${untilMs === dueMs ? 'this time' : `the times until ${isoTime(untilMs)}`} before it was too late.`;
      return { ...noRun('missed', reason), missed_until: isoTime(untilMs) };
    }
    if (schedule.overlap === 'skip') {
      const [last] = await orchestrator.triggers.lastFirings(org, trigger, 1, ['started', 'joined']);
      if (await isLive(orchestrator, org, last?.run_id))
        return noRun('skipped', `Its last run, ${last?.run_id}, had not ended.`);
    }
    return { event: { scheduled_at } };
  };
  const { missed_until = scheduled_at } = await fire(orchestrator, {
    org,
    trigger,
    key: keyOf(planned),
    known: { source: 'schedule', scheduled_at },
    idempotency: onceFor(trigger, 'time', dueMs),
    look,
  });
  const scheduled_at_ms = nextTime(schedule, Date.parse(missed_until));
  if (scheduled_at_ms !== undefined)
    await planFiring(orchestrator, org, { trigger: planned.trigger, series_id, scheduled_at_ms });
}

async function isLive(
  { runs }: Orchestrator,
  org: string,
  runId: string | null | undefined,
): Promise<boolean> {
  if (!runId) return false;
  try {
    return await runs.read(runTarget(everyTeamOf(org), runId), ({ status }) => !hasEnded(status));
  } catch (error) {
    // It has been erased.
    if (isRefusal(error, 'not_found')) return false;
    throw error;
  }
}

/** Such a firing is kept whatever its age, since `overlap` goes by it. */
export async function hasLiveRun(
  orchestrator: Orchestrator,
  org: string,
  firingKey: string,
): Promise<boolean> {
  const runId = await orchestrator.triggers.firings.read(org, firingKey, ({ fired }) => fired?.firing.run_id);
  return isLive(orchestrator, org, runId);
}
