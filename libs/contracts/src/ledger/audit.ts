import { z } from 'zod';
import { time } from '../fields.ts';
import { asMap, jsonObject } from '../json.ts';
import type { AuditFacts, Operation, PendingAudit } from '../operation.ts';

export const auditEntry = z.object({
  id: z.string(),
  at: time,
  actor: z.string().describe('The principal that made the call.'),
  action: z.string().describe("The operation's name."),
  target: z.string().nullable().describe('The id of the thing. Null if the call named none.'),
  team: z.string().nullable(),
  outcome: z.string().describe("ok, or the refusal's code."),
  details: jsonObject.describe('Facts such as a decision and its digest. Never inputs, outputs or comments.'),
});
export type AuditEntry = z.infer<typeof auditEntry>;

/** Entries outlive an erasure, so they take only what cannot be somebody's words. */
const ID = /^[a-z]+_(?:[a-z0-9-]{1,63}_)?[0-9a-f]{24}(?:_\d{1,15})?$/;
const NO_FACTS = new Set(['wait_ms']);
const WORK_LOOP_ROLES = new Set(['worker', 'runner']);

function isId(field: string, value: unknown): value is string {
  return (field.endsWith('_id') || field === 'session') && typeof value === 'string' && ID.test(value);
}

/** Every change is audited, but for those of the work loop, which a run's own history has. */
export function isAudited(op: Operation, args?: unknown): boolean {
  if (op.readOnly || op.audit === false) return false;
  if ('lease_token' in op.input.shape && asMap(args).lease_token !== undefined) return false;
  return !op.roles.every((role) => WORK_LOOP_ROLES.has(role));
}

/** The first id among arguments that may not have been checked. */
export function idAmong(args: unknown): string | undefined {
  return Object.entries(asMap(args)).find(([field, value]) => isId(field, value))?.[1] as string | undefined;
}

export function pendingAudit(op: Operation, input: object): PendingAudit | undefined {
  if (!isAudited(op, input)) return undefined;
  const { target, team, details: fields } = op.audit || {};
  const args = asMap(input);
  const facts = Object.entries(args).filter(
    ([field, value]) =>
      value !== undefined &&
      !NO_FACTS.has(field) &&
      (fields?.includes(field) || isId(field, value) || ['number', 'boolean'].includes(typeof value)),
  );
  const textOf = (field?: string): string | undefined => {
    const value = field === undefined ? undefined : args[field];
    return typeof value === 'string' ? value : undefined;
  };
  return {
    target: textOf(target),
    team: textOf(team),
    details: Object.fromEntries(facts),
    fields,
  };
}

/** An answer that begins with an id is about that thing. Any other change is to its stream's own, if that has an id. */
export function auditFacts(
  { fields = [], ...pending }: PendingAudit,
  answer: unknown,
  streamId: string,
): AuditFacts {
  const answered = asMap(answer);
  const [field = '', first] = Object.entries(answered)[0] ?? [];
  const own = ID.test(streamId) ? streamId : undefined;
  const target = pending.target ?? (isId(field, first) ? first : own);
  const facts = [
    ...Object.entries(pending.details),
    ...Object.entries(answered).filter(([name]) => fields.includes(name)),
  ];
  return {
    target,
    team: pending.team ?? (typeof answered.team === 'string' ? answered.team : undefined),
    details: Object.fromEntries(facts.filter(([, value]) => value !== target)),
  };
}
