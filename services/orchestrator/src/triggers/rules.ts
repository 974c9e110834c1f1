import {
  canonicalJson,
  type Fired,
  type FiringEvent,
  type FiringFacts,
  type Trigger,
  type TriggerDefinition,
  type TriggerEvent,
} from '@synod/contracts';
import { type Effects, requestEffect } from '../effects/state.ts';
import { nextTime } from './cron.ts';

export const PLAN_FIRING = 'plan_firing';
export const FIRE_SCHEDULE = 'fire_schedule';
export const RECOVER_FIRING = 'recover_firing';

/** Longer than a sender or a caller waits for its answer. */
const RECOVER_AFTER_MS = 60_000;

export interface Put {
  definition: TriggerDefinition;
  principal: string;
  /** Never used before. It names what this put begins: the trigger, or its series of times. */
  newId: string;
}

function timesOf({ enabled, schedule }: TriggerDefinition): string | undefined {
  return enabled && schedule ? `${schedule.timezone} ${schedule.cron}` : undefined;
}

/** A series goes on for as long as its times stay the same, so that a put neither loses nor repeats one. */
export function put(
  before: Trigger | undefined,
  { definition, principal, newId }: Put,
  nowMs: number,
): TriggerEvent[] {
  if (before?.put_by === principal && isSame(before, definition)) return [];
  // A team sees none of the firings from before the trigger became its own.
  const trigger_id = before && before.definition.team === definition.team ? before.trigger_id : newId;
  const kept = { type: 'TriggerPut', trigger_id, definition } as const;
  if (!definition.schedule || !definition.enabled) return [kept];
  if (before && timesOf(before.definition) === timesOf(definition))
    return [{ ...kept, series_id: before.series_id }];

  const scheduled_at_ms = nextTime(definition.schedule, nowMs);
  if (scheduled_at_ms === undefined) return [kept];
  const args = { trigger: definition.key, series_id: newId, scheduled_at_ms };
  return [{ ...kept, series_id: newId }, requestEffect(`${PLAN_FIRING}_${newId}`, PLAN_FIRING, { args })];
}

export function isSame(before: Trigger | undefined, definition: TriggerDefinition): boolean {
  return before !== undefined && canonicalJson(before.definition) === canonicalJson(definition);
}

export type Plan = Omit<Extract<FiringEvent, { type: 'FiringPlanned' }>, 'type'>;

export function plan(planned: Plan | undefined, wanted: Plan): FiringEvent[] {
  if (planned) return [];
  return [
    { type: 'FiringPlanned', ...wanted },
    requestEffect(FIRE_SCHEDULE, FIRE_SCHEDULE, { due_at_ms: wanted.scheduled_at_ms }),
  ];
}

export type Begun = Omit<Extract<FiringEvent, { type: 'FiringBegun' }>, 'type'>;
/** The trigger that a firing belongs to, as it was then. */
export type Subject = Pick<Begun, 'trigger_id' | 'trigger' | 'harness_key' | 'team'>;

export function subjectOf({ trigger_id, definition: { key, harness_key, team } }: Trigger): Subject {
  return { trigger_id, trigger: key, harness_key, team };
}

/** The effect is withdrawn with the firing's record, so it comes due only if that was never written. */
export function begin(effects: Effects, begun: Begun, nowMs: number): FiringEvent[] {
  if (effects.has(RECOVER_FIRING)) return [];
  return [
    { type: 'FiringBegun', ...begun },
    requestEffect(RECOVER_FIRING, RECOVER_FIRING, { due_at_ms: nowMs + RECOVER_AFTER_MS }),
  ];
}

/** A firing that has its run is final. Any other gives way to a run, or to a redelivery that went differently. */
export function record(before: Fired | undefined, subject: Subject, facts: FiringFacts): FiringEvent[] {
  const isNews =
    facts.run_id !== null || (facts.source !== 'schedule' && facts.reason !== before?.firing.reason);
  if (before && (before.firing.run_id !== null || !isNews)) return [];
  return [{ type: 'TriggerFired', ...subject, ...facts }];
}
