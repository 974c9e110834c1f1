import type { BoardNodeSummary, EventView, RunEvent } from '@synod/contracts';
import { PLAN } from './harnesses.ts';
import type { Violation } from './rules.ts';

interface Unsettled {
  kind: string;
  dueAtMs: number;
  isStarted: boolean;
}

/** What one run's history says of its effects. */
export interface EffectsRecord {
  unsettled: Map<string, Unsettled>;
  /** What the board must show of the run's plan. One that was on its way at a cancel is undone. */
  plan?: 'todo' | 'cancelled';
  settled: number;
  faults: string[];
}

function isPlanOnItsWay({ kind, isStarted }: Unsettled): boolean {
  return kind === 'apply_plan' && isStarted;
}

export function effectsIn(history: EventView[]): EffectsRecord {
  const record: EffectsRecord = { unsettled: new Map(), settled: 0, faults: [] };
  const { unsettled, faults } = record;
  const timers = new Map<string, number>();
  for (const { type, data, at } of history) {
    const event = { ...data, type } as RunEvent;
    if (event.type === 'WaitStarted') timers.set(event.step_id, event.until_ms ?? 0);
    if (event.type === 'SignalUsed') timers.delete(event.step_id);
    if (event.type === 'StepCompleted' && Date.parse(at) < (timers.get(event.step_id) ?? 0))
      faults.push(`The wait ${event.step_id} ended early.`);
    if (event.type === 'RunCancelled' && [...unsettled.values()].some(isPlanOnItsWay))
      record.plan = 'cancelled';
    if (!('effect_id' in event)) continue;
    const id = event.effect_id;
    const effect = unsettled.get(id);
    if (event.type === 'EffectRequested') {
      if (effect) faults.push(`${id} was requested twice.`);
      unsettled.set(id, { kind: event.kind, dueAtMs: event.due_at_ms, isStarted: false });
    } else if (!effect) {
      faults.push(`${id} has ${type} after it was settled.`);
    } else if (event.type === 'EffectStarted') {
      effect.isStarted = true;
      if (isPlanOnItsWay(effect)) record.plan = 'todo';
    } else if (event.type === 'EffectSettled') {
      if (event.outcome === 'withdrawn' && effect.isStarted) faults.push(`${id} was withdrawn after a try.`);
      // A report is settled after its try, by a clock that may have been set back meanwhile.
      const isTimed = event.outcome === 'done' && effect.kind !== 'report_to_parent';
      if (isTimed && Date.parse(at) < effect.dueAtMs) faults.push(`${id} happened early.`);
      unsettled.delete(id);
      record.settled++;
    }
  }
  return record;
}

/** A run's plan is on the board once if its history says so, and otherwise not at all. */
export function checkEffects(records: Map<string, EffectsRecord>, nodes: BoardNodeSummary[]): Violation[] {
  return [...records].flatMap(([runId, { unsettled, plan, faults }]) => {
    const found = nodes.flatMap(({ run_id, status }) => (run_id === runId ? [status] : [])).join();
    const due = plan ? PLAN.map(() => plan).join() : '';
    return [
      ...faults,
      ...[...unsettled].map(([id, { kind }]) => `${id}, of the kind ${kind}, is never settled.`),
      ...(found === due ? [] : [`The board has [${found}] of its plan, and not [${due}].`]),
    ].map((what): Violation => ({ rule: 'effects', what: `${runId}: ${what}` }));
  });
}
