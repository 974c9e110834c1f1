import { fairShare, isJsonObject, type Json, type JsonObject, jsonBytes, truncate } from '@synod/contracts';
import type { Policies } from '@synod/harness';
import type { Step } from '../state.ts';

/** The usual rule of thumb. Synod does not know the agent's tokenizer. */
const BYTES_PER_TOKEN = 4;

export function withoutKeys<Value extends Json>(value: Value, keys: string[]): Value {
  if (keys.length === 0) return value;
  if (Array.isArray(value)) return value.map((element) => withoutKeys(element, keys)) as Value;
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !keys.includes(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutKeys(inner, keys)])) as Value;
}

/** Each section's outputs by node key. They share `max_tokens`, and the longest are cut first. */
export function shownOutputs(
  { exclude, max_tokens }: Policies['context'],
  sections: Record<string, Step[] | undefined>,
): Record<string, JsonObject> {
  const shown = Object.entries(sections).flatMap(([section, steps]) =>
    steps
      ? [
          {
            section,
            outputs: steps.map(({ node, output }) => ({
              key: node.key,
              output: withoutKeys(output, exclude),
            })),
          },
        ]
      : [],
  );
  if (max_tokens !== undefined) {
    const sized = shown
      .flatMap(({ outputs }) => outputs)
      .map((entry) => ({ entry, bytes: jsonBytes(entry.output) }));
    const share = fairShare(
      sized.map(({ bytes }) => bytes),
      max_tokens * BYTES_PER_TOKEN,
    );
    for (const { entry, bytes } of sized) if (bytes > share) entry.output = truncate(entry.output, share);
  }
  return Object.fromEntries(
    shown.map(({ section, outputs }) => [
      section,
      Object.fromEntries(outputs.map(({ key, output }) => [key, output])),
    ]),
  );
}
