import { LRUCache } from 'lru-cache';

const MOST_CHARACTERS = 1_000_000;

const byText = new LRUCache<string, object>({
  maxSize: MOST_CHARACTERS,
  sizeCalculation: (_value, text) => text.length,
});

/** An equal value that was seen lately, or else this one, so that many runs hold one copy. Nobody may change it. */
export function interned<Value extends object>(value: Value): Readonly<Value> {
  const text = JSON.stringify(value);
  const known = byText.get(text);
  if (!known) byText.set(text, value);
  return (known as Value | undefined) ?? value;
}
