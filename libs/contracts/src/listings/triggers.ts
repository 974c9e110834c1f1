import type { FiringEvent, TriggerEvent } from '../events/trigger.ts';
import type { Actor } from '../identity.ts';
import { sortByTime } from '../paging.ts';
import { isoTime } from '../time.ts';
import type { FiringView, TriggerDefinition } from '../triggers.ts';

// The orchestrator writes these rows before it answers. The projector writes the same, for crashes and rebuilds.

export interface Trigger {
  trigger_id: string;
  definition: TriggerDefinition;
  series_id?: string;
  put_by: string;
  put_at: string;
}

export function changedTrigger(
  trigger: Trigger | undefined,
  event: TriggerEvent,
  { actor, at_ms }: { actor: Actor; at_ms: number },
): Trigger | undefined {
  if (event.type === 'TriggerDeleted') return undefined;
  if (event.type !== 'TriggerPut') return trigger;
  const { type: _type, ...put } = event;
  return { ...put, put_by: actor.principal, put_at: isoTime(at_ms) };
}

export type TriggerRow = { state: 'kept' | 'deleted'; team: string | null; trigger?: Trigger };
export const triggersView = { name: 'triggers', filters: ['state', 'team'] } as const;

export function triggerRow(
  streamKey: string,
  trigger: Trigger | undefined,
): { sort: string; body: TriggerRow } {
  if (!trigger) return { sort: `~${streamKey}`, body: { state: 'deleted', team: null } };
  const { key, team = null } = trigger.definition;
  return { sort: key, body: { state: 'kept', team, trigger } };
}

export interface Fired {
  trigger_id: string;
  team?: string;
  firing: FiringView;
}

export function changedFiring(
  fired: Fired | undefined,
  event: FiringEvent,
  { at_ms }: { at_ms: number },
): Fired | undefined {
  if (event.type !== 'TriggerFired') return fired;
  const { type: _type, trigger_id, trigger: _key, harness_key: _harness, team, ...facts } = event;
  return { trigger_id, team, firing: { at: isoTime(at_ms), ...facts } };
}

export type FiringRow = {
  trigger_id: string | null;
  outcome: string | null;
  team?: string;
  firing?: FiringView;
};
export const firingsView = { name: 'firings', filters: ['trigger_id', 'outcome'] } as const;

/** A time that is only planned belongs to no trigger's list. */
export function firingRow(streamKey: string, fired: Fired | undefined): { sort: string; body: FiringRow } {
  if (!fired) return { sort: sortByTime(0, streamKey), body: { trigger_id: null, outcome: null } };
  const { at, outcome, scheduled_at = at } = fired.firing;
  // After an outage, the times that were missed and the one that fires may be recorded in one millisecond.
  const sort = sortByTime(Date.parse(at), sortByTime(Date.parse(scheduled_at), streamKey));
  return { sort, body: { ...fired, outcome } };
}
