import {
  type DomainEvent,
  type EffectEvent,
  firingStream,
  type StreamKind,
  slotsStream,
  triggerStream,
} from '@synod/contracts';
import { type Environment, type Fold, type Service, Tracker } from '@synod/eventing';
import { type Agenda, emptyAgenda, isLive, noteEffect, noteErasure } from './agenda.ts';
import type { Schedule } from './schedule.ts';

const kinds: StreamKind<DomainEvent>[] = [slotsStream, triggerStream, firingStream];

/** Such a stream offers no work, so it counts as ended, and is live only for its effects. */
function foldOf(kind: StreamKind<DomainEvent>): Fold<Agenda, DomainEvent> {
  return {
    kind,
    erased: noteErasure,
    initial: (stream) => ({ ...emptyAgenda(stream, `${kind.category}_${stream.key}`), ended: true }),
    evolve: (agenda, event) => ('effect_id' in event ? noteEffect(agenda, event as EffectEvent) : agenda),
  };
}

/** Times the effects of concurrency keys, triggers and scheduled times. */
export async function followEffects(env: Environment, schedule: Schedule): Promise<Service> {
  const trackers = await Promise.all(
    kinds.map((kind) =>
      new Tracker(env, {
        name: `leases_${kind.category}`,
        fold: foldOf(kind),
        isLive,
        changed: ({ state }) => schedule.update(state),
        dropped: (agenda) => schedule.drop(agenda),
      }).start(),
    ),
  );
  return { stop: async () => void (await Promise.all(trackers.map((tracker) => tracker.stop()))) };
}
