import { z } from 'zod';

/** A word of a command line, or a variable's value. */
export const argument = z.string().regex(/^[^\0]*$/, 'cannot hold a NUL character');

/** A config's `env`. YAML reads `1` and `true` as a number and a boolean, which are meant as text here. */
export const configuredVariables = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable'),
  z.union([argument, z.number(), z.boolean()]).transform(String),
);

/** The executors or the subagents of a config, by name. `problemWith` checks an entry as a whole. */
export function namedEntries<Entry>(
  entry: z.ZodType<Entry>,
  problemWith: (name: string, entry: Entry) => string | undefined,
): z.ZodType<Record<string, Entry>> {
  const key = z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'expected letters, digits, ".", "_" or "-"');
  return z.record(key, entry).superRefine((entries, context) => {
    for (const [name, each] of Object.entries(entries)) {
      const message = problemWith(name, each);
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
  });
}
