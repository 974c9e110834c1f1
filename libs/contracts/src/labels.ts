import { z } from 'zod';
import { name } from './fields.ts';
import { isJsonObject } from './json.ts';
import { limits } from './limits.ts';

export type Labels = Record<string, string>;

/** A map from labels' names to `value`. */
export function labelsOf<Value extends z.ZodType>(value: Value) {
  const { max } = limits.labels;
  return z.preprocess(
    (given: Record<string, z.input<Value>>, context) => {
      const names = isJsonObject(given) ? Object.keys(given) : [];
      if (names.length > max) context.addIssue(`must have at most ${max} entries`);
      // Zod would drop it without a word.
      if (names.includes('__proto__')) context.addIssue('must not have the name "__proto__"');
      return given;
    },
    z.record(name, value, {
      error: ({ code }) =>
        code === 'invalid_key' ? 'must have a name of 1 to 256 characters, on one line' : 'must be a map',
    }),
  );
}

export const labels = labelsOf(z.string().max(limits.label_chars.max));

/** As stored and shown. They were checked when the run started. */
export const runLabels = z.record(z.string(), z.string());
