import { type SlotsEvent, slotsStream } from '@synod/contracts';
import type { Aggregate } from '@synod/eventing';
import { type Effects, evolveEffects, requestEffect } from '../effects/state.ts';

export const GRANT_SLOT = 'grant_slot';
const BYTES_PER_ENTRY = 400;

/** One turn of one run. An admitted run that has not asked yet is at turn 0. */
export interface Turn {
  run_id: string;
  turn: number;
}

export interface Entry extends Turn {
  /** Never used twice in a stream, unlike a turn, which a late try may ask for again. */
  ticket: number;
  /** Its own version's, since a key spans versions. */
  limit: number;
  ancestors: string[];
  isReplaced?: true;
}

/** The live runs of one concurrency key. A run is in at most one of the three, each of which is oldest first. */
export interface Slots {
  admitted: Set<string>;
  waiting: Map<string, Entry>;
  holding: Map<string, Entry>;
  tickets: number;
  effects: Effects;
}

export function entryOf({ holding, waiting }: Slots, runId: string): Entry | undefined {
  return holding.get(runId) ?? waiting.get(runId);
}

function evolve(slots: Slots, event: SlotsEvent): Slots {
  switch (event.type) {
    case 'RunAdmitted':
      slots.admitted.add(event.run_id);
      return slots;
    case 'RunQueued': {
      const { run_id, turn, limit, ancestors } = event;
      remove(slots, run_id).waiting.set(run_id, { run_id, turn, limit, ancestors, ticket: ++slots.tickets });
      return slots;
    }
    case 'SlotGranted': {
      const entry = slots.waiting.get(event.run_id);
      if (entry) remove(slots, event.run_id).holding.set(event.run_id, entry);
      return slots;
    }
    case 'RunReplaced': {
      // It keeps its place until it has been cancelled, so that the limit holds meanwhile.
      const entry = entryOf(slots, event.run_id);
      if (entry) entry.isReplaced = true;
      return slots;
    }
    case 'RunLeft':
      return remove(slots, event.run_id);
    case 'RunJoined':
      return slots;
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      evolveEffects(slots.effects, event);
      return slots;
  }
}

function remove(slots: Slots, runId: string): Slots {
  for (const place of [slots.admitted, slots.waiting, slots.holding]) place.delete(runId);
  return slots;
}

/** The head of the queue gets a slot as soon as there is one, and its run is told. */
function grantNext({ waiting, holding }: Slots): SlotsEvent[] {
  const [head] = waiting.values();
  if (!head || head.isReplaced || holding.size >= head.limit) return [];
  const { run_id, turn, ticket } = head;
  return [
    { type: 'SlotGranted', run_id },
    requestEffect(`${GRANT_SLOT}_${ticket}`, GRANT_SLOT, { args: { run_id, turn } }),
  ];
}

export const slotsAggregate: Aggregate<Slots, SlotsEvent> = {
  kind: slotsStream,
  initial: () => ({
    admitted: new Set(),
    waiting: new Map(),
    holding: new Map(),
    tickets: 0,
    effects: new Map(),
  }),
  evolve,
  react: grantNext,
  weigh: ({ admitted, waiting, holding }) =>
    (admitted.size + waiting.size + holding.size + 1) * BYTES_PER_ENTRY,
};
