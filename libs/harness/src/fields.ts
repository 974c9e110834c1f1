import { jsonObject, labelsOf, limits } from '@synod/contracts';
import { z } from 'zod';

/** Keys stand in expressions, ids and diagrams, so they keep to what is safe in all three. */
export const key = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, "_" or "-"')
  .refine((text) => text !== '__proto__', 'must not be "__proto__"');

export const name = z.string().min(1).max(256);
export const names = z.array(name).max(1000);
export const count = z.number().int().min(1);

/** Ten years at most, which keeps every deadline a valid date. */
export const seconds = z.number().positive().max(315_360_000);

export const seats = count.refine((value) => value <= limits.seats.max, { params: { limit: 'seats' } });

/** YAML reads `until: true` as a boolean, though its author wrote an expression. */
export const expression = z.union([z.string(), z.boolean(), z.number()], {
  error: ({ input }) =>
    input === undefined
      ? undefined
      : 'must be an expression as text; in YAML, quote one that starts with { or [',
});
export type ExpressionSource = z.infer<typeof expression>;

/** A time, or an expression for one. */
export const time = expression.clone();

/** The text of a setting that holds a constant, bare or in an expression's quotes. A bare date is no subtraction. */
export function constantIn(source: unknown): string | undefined {
  const text = String(source).trim();
  return /^(\d+|\d{4}-\d\d-\d\d.*|true|false)$/.exec(text)?.[0] ?? /^(["'])([^"']*)\1$/.exec(text)?.[2];
}

/** A setting for a time as an expression. */
export function timeSource(source: ExpressionSource): string {
  const constant = constantIn(source);
  return constant === undefined ? String(source) : JSON.stringify(constant);
}

export const template = z.string();

/** Templates by name, such as labels or headers. */
export const labelTemplates = labelsOf(
  z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }),
);

/** A JSON Schema for an object. */
export const objectSchema = jsonObject;

/** A program and its arguments. YAML reads `[sleep, 1]` as holding a number, though its author wrote text. */
export const templates = z
  .array(z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }), {
    error: ({ input }) =>
      typeof input === 'string' ? 'must be a list such as [npm, test], since no shell splits it' : undefined,
  })
  .min(1)
  .max(1000);
