import { type EffectEvent, isoTime, type JsonObject, type WaitingOn } from '@synod/contracts';

/** Something that a stream needs done later or elsewhere. */
export interface Effect {
  readonly id: string;
  readonly kind: string;
  readonly args?: JsonObject;
  /** When it is to be tried next. */
  readonly due_at_ms: number;
  /** A try has begun, so it may have happened. */
  readonly isStarted: boolean;
  readonly failures: number;
  readonly error?: string;
}

/** A stream's unsettled effects, by id. */
export type Effects = Map<string, Effect>;

export function evolveEffects(effects: Effects, event: EffectEvent): Effects {
  const id = event.effect_id;
  const effect = effects.get(id);
  switch (event.type) {
    case 'EffectRequested': {
      const { kind, args, due_at_ms } = event;
      return effects.set(id, { id, kind, args, due_at_ms, isStarted: false, failures: 0 });
    }
    case 'EffectStarted':
      return effect ? effects.set(id, { ...effect, isStarted: true }) : effects;
    case 'EffectFailed': {
      const { error, due_at_ms } = event;
      return effect
        ? effects.set(id, { ...effect, error, due_at_ms, failures: effect.failures + 1 })
        : effects;
    }
    case 'EffectSettled':
      effects.delete(id);
      return effects;
  }
}

/**
 * An id must be unique among the stream's unsettled effects, and for good if the effect reaches outside the
 * stream. Without a time, it is due at once, whatever any replica's clock says.
 */
export function requestEffect(
  effect_id: string,
  kind: string,
  { due_at_ms = 0, args }: { due_at_ms?: number; args?: JsonObject } = {},
): EffectEvent {
  return { type: 'EffectRequested', effect_id, kind, due_at_ms, args };
}

/** Withdraws an effect that has not been tried. One that may have happened stays, and is seen through. */
export function withdrawEffect(effect: Effect | undefined): EffectEvent[] {
  if (!effect || effect.isStarted) return [];
  return [{ type: 'EffectSettled', effect_id: effect.id, outcome: 'withdrawn' }];
}

/** What a stream waits on among its effects: those that have failed. */
export function failingEffects(effects: Effects): WaitingOn[] {
  return [...effects.values()]
    .filter(({ failures }) => failures > 0)
    .map(({ kind, failures, error, due_at_ms }) => ({
      reason: 'effect',
      message: `The effect ${kind} has failed ${failures === 1 ? 'once' : `${failures} times`}, and will be tried again at ${isoTime(due_at_ms)}: ${error}`,
    }));
}
