import { type SlotsEvent, slotsStream } from '@synod/contracts';
import { type Environment, type Fold, type Service, Tracker } from '@synod/eventing';
import { type Agenda, emptyAgenda, isLive, noteEffect } from './agenda.ts';
import type { Schedule } from './schedule.ts';

/** Such a stream offers no work, so it counts as ended, and is live only for its effects. */
const fold: Fold<Agenda, SlotsEvent> = {
  kind: slotsStream,
  initial: (stream) => ({ ...emptyAgenda(stream, `slots_${stream.key}`), ended: true }),
  evolve: (agenda, event) => ('effect_id' in event ? noteEffect(agenda, event) : agenda),
};

/** Times the effects of concurrency keys. */
export function followSlots(env: Environment, schedule: Schedule): Promise<Service> {
  return new Tracker(env, {
    name: 'leases_slots',
    fold,
    isLive,
    changed: ({ state }) => schedule.update(state),
    dropped: (agenda) => schedule.drop(agenda),
  }).start();
}
