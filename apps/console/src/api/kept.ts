import { useSyncExternalStore } from 'react';
import { Store } from './store.ts';

const PREFIX = 'synod.kept.';
const OWNER = 'owner';

/** What this tab keeps for its person. Memory holds it too, as the browser's storage may be full. */
const kept = new Store<ReadonlyMap<string, unknown>>(
  new Map(
    Object.entries<string>(sessionStorage)
      .filter(([key]) => key.startsWith(PREFIX))
      .map(([key, json]) => [key.slice(PREFIX.length), JSON.parse(json)]),
  ),
);

export function recall<Value>(name: string): Value | undefined {
  return kept.get().get(name) as Value | undefined;
}

/** `undefined` forgets it. */
export function keep(name: string, value: unknown): void {
  const next = new Map(kept.get());
  sessionStorage.removeItem(PREFIX + name);
  if (value === undefined) next.delete(name);
  else next.set(name, value);
  kept.set(next);
  try {
    if (value !== undefined) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // It is too large to outlive a reload, and still outlives its page.
  }
}

export function forgetAll(): void {
  for (const name of kept.get().keys()) keep(name, undefined);
}

/** Someone whose token has expired finds their text again. Anyone else finds none. */
export function keepFor(person: string): void {
  if (recall(OWNER) === person) return;
  forgetAll();
  keep(OWNER, person);
}

/**
 * State for what a person has typed and not yet sent. It outlives its dialog, its page and a reload.
 * `forget` drops the value of its own render, so what was typed while a change was on its way stays.
 */
export function useKept<Value>(
  name: string,
  initial: Value,
): [value: Value, set: (value: Value) => void, forget: () => void] {
  const value = useSyncExternalStore(kept.subscribe, () => recall<Value>(name));
  return [
    value ?? initial,
    (next) => keep(name, next === initial ? undefined : next),
    () => void (recall(name) === value && keep(name, undefined)),
  ];
}
