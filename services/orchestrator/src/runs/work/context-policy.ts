import { fairShare, isJsonObject, type Json, jsonPage, truncate, type WorkContext } from '@synod/contracts';
import type { Policies } from '@synod/harness';

/** The usual rule of thumb. Synod does not know the agent's tokenizer. */
const BYTES_PER_TOKEN = 4;

/** A value in a context that can be of any size. It is held by reference until it is known to fit. */
export interface Part {
  /** A field of the context, and within a section of outputs a node's key. */
  path: [field: keyof WorkContext, key?: string];
  value: Json;
  /** Keys that the context policy strips, at any depth. */
  hidden?: string[];
  /** At least its size, if that is known without writing it out. */
  bytes?: number;
  /** The paths in it of what a `for_each` takes its elements from. */
  lists?: string[][];
}

export function withoutKeys<Value extends Json>(value: Value, keys: string[]): Value {
  if (keys.length === 0) return value;
  if (Array.isArray(value)) return value.map((element) => withoutKeys(element, keys)) as Value;
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !keys.includes(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutKeys(inner, keys)])) as Value;
}

/** The steps' outputs share `max_tokens`, and the longest are cut first. */
export function withinMaxTokens({ max_tokens }: Policies['context'], outputs: Part[]): Part[] {
  if (max_tokens === undefined) return outputs;
  const total = max_tokens * BYTES_PER_TOKEN;
  // How far an output passes the total makes no difference, so it is measured no further.
  const sizes = outputs.map(({ value, hidden, bytes = 0 }) =>
    hidden?.length ? Buffer.byteLength(jsonPage(value, total + 1, { hidden }).text) : bytes,
  );
  const share = fairShare(sizes, total);
  return outputs.map((part, at) =>
    (sizes[at] as number) > share
      ? { path: part.path, value: truncate(part.value, share, part.hidden), bytes: share }
      : { ...part, bytes: sizes[at] },
  );
}
