import type { z } from 'zod';
import { normaliserOf } from './argument-forms.ts';
import { Refusal } from './errors.ts';
import { elementOf, inputSchemaOf, type PortableSchema } from './json-schema.ts';
import { abridged, nearest } from './nearest.ts';
import type { Input, Operation } from './operation.ts';
import { tryParse } from './try-parse.ts';

const MAX_PROBLEMS = 10;

/** Checks a caller's arguments and fills in defaults, or refuses with `input.invalid` or `limit.exceeded`. */
export type ArgumentReader<Op extends Operation = Operation> = (args: unknown) => Input<Op>;

type Problem = { path: string; message: string; nearest?: string };

/** Takes arguments as models really send them. A reader's first call is the costly one, so keep it. */
export function argumentReader<Op extends Operation>(op: Op): ArgumentReader<Op> {
  let schema: PortableSchema | undefined;
  let normalise: ReturnType<typeof normaliserOf> | undefined;
  return (args) => {
    schema ??= inputSchemaOf(op);
    normalise ??= normaliserOf(schema, '', op.narrowedBy ?? []);
    const normalised = normalise(args ?? {});
    const parsed = tryParse(op.input, normalised);
    if (parsed.success) return parsed.data as Input<Op>;
    throw invalidArguments(op, schema, problemsIn(parsed.error.issues, schema, normalised));
  };
}

function invalidArguments(op: Operation, schema: PortableSchema, problems: Problem[]): Refusal {
  const names = Object.keys(schema.properties ?? {});
  const listed = names.map((name) => (schema.required?.includes(name) ? `${name} (required)` : name));
  return new Refusal(
    'input.invalid',
    problems.map((problem) => problem.message).join(' '),
    `Correct the arguments and call again. ${op.name} takes ${listed.join(', ') || 'none'}.`,
    { errors: problems },
  );
}

/** Unknown arguments come first, as a misspelt one is the usual reason for a missing one. */
function problemsIn(issues: z.core.$ZodIssue[], schema: PortableSchema, args: unknown): Problem[] {
  const unknown = issues
    .filter((issue) => issue.code === 'unrecognized_keys')
    .slice(0, MAX_PROBLEMS)
    .flatMap(({ keys, path }) =>
      keys.slice(0, MAX_PROBLEMS).map((key) => unknownArgument(schema, path, key)),
    );
  const wrong = issues
    .filter((issue) => issue.code !== 'unrecognized_keys')
    .slice(0, MAX_PROBLEMS)
    .map((issue) => wrongArgument(issue, args));
  return [...unknown, ...wrong].slice(0, MAX_PROBLEMS);
}

function unknownArgument(root: PortableSchema, parent: PropertyKey[], key: string): Problem {
  const schema = parent.reduce<PortableSchema | undefined>(
    (outer, step) =>
      outer && (typeof step === 'number' ? elementOf(outer) : outer.properties?.[String(step)]),
    root,
  );
  const path = pathText([...parent, key]);
  const name = nearest(key, Object.keys(schema?.properties ?? {}));
  if (name === undefined) return { path, message: `Unknown argument "${path}".` };
  const meant = pathText([...parent, name]);
  return { path, message: `Unknown argument "${path}"; the nearest is "${meant}".`, nearest: meant };
}

function wrongArgument(issue: z.core.$ZodIssue, args: unknown): Problem {
  const path = pathText(issue.path);
  const reason = issue.message.replace(/^Invalid input: /, '').replace(/\.$/, '');
  if (path === '') return { path, message: `The arguments are wrong: ${reason}.` };
  const value = issue.path.reduce((outer, step) => (outer as Record<PropertyKey, unknown>)?.[step], args);
  if (value === undefined && issue.code !== 'custom') return { path, message: `Missing argument "${path}".` };
  return { path, message: `Wrong argument "${path}": ${reason}.` };
}

function pathText(path: PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${abridged(String(step))}`));
  return steps.join('').replace(/^\./, '');
}
