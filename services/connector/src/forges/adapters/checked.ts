import { isRefusal, Refusal } from '@synod/contracts';
import { z } from 'zod';
import { type Forge, ForgeError } from './forge.ts';

const text = z.string();
const author = z.looseObject({ id: z.number(), name: text });
const pull = z.looseObject({
  number: z.number().int(),
  url: text,
  state: z.enum(['open', 'merged', 'closed']),
  branch: text,
  base: text,
  body: text,
});

/** What the rules compute with and runs store, by the call that gives it. */
const shapes: Partial<Record<keyof Forge | 'checks', z.ZodType>> = {
  gitLogin: z.looseObject({ password: text, expires_at_ms: z.number().nullable() }),
  repositories: z.array(z.looseObject({ name: text, topics: z.array(text) })),
  defaultBranch: text,
  branch: z.looseObject({ head_sha: text }),
  pullRequestsFrom: z.array(pull),
  pullRequest: pull.extend({ head_sha: text }),
  open: pull,
  checks: z.array(z.looseObject({ name: text, state: text, summary: text, url: text.nullable() })),
  reviews: z.array(z.looseObject({ author, verdict: text })),
  comments: z.array(
    z.looseObject({ author, at: text, body: text, path: text.nullable(), line: z.number().nullable() }),
  ),
};

/**
 * An adapter trusts the forge's documentation, but a proxy or another version may answer otherwise. Such an answer
 * becomes a failed call here, as do those of the functions that it comes with, such as a pull request's `checks`.
 */
export function checked<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(checked) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const members = Object.entries(value).map(([name, member]) => [
    name,
    typeof member === 'function' ? (...args: unknown[]) => answerOf(name, () => member(...args)) : member,
  ]);
  return Object.fromEntries(members);
}

async function answerOf(name: string, call: () => Promise<unknown>): Promise<unknown> {
  let answer: unknown;
  try {
    answer = await call();
  } catch (error) {
    throw isRefusal(error) || error instanceof ForgeError ? error : misshapen(name, (error as Error).name);
  }
  const issue = shapes[name as keyof Forge]?.safeParse(answer).error?.issues[0];
  if (issue) throw misshapen(name, `at ${issue.path.join('.') || 'its top'}`);
  return checked(answer);
}

/** It quotes nothing of the answer, which may hold a token. */
function misshapen(name: string, fault: string): Refusal {
  return new Refusal(
    'connection.failed',
    `The forge's answer does not have the documented shape (${name}, ${fault}).`,
    "If that lasts, check the connection's url and type, and any proxy on the way.",
  );
}
