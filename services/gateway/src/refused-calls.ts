import { randomUUID } from 'node:crypto';
import {
  type Caller,
  type ErrorBody,
  idAmong,
  isAudited,
  isRefusal,
  newKey,
  type Operation,
  type RefusalEvent,
  refusalCodes,
  refusalStream,
  roles,
  teamsWith,
} from '@synod/contracts';
import { announceWrite, type Commit, type Environment, schemaVersionOf } from '@synod/eventing';

/** What a call was answered with. One on many targets has a result for each. */
type Outcome = { error: unknown } | { result: { results?: unknown } };
type Refused = { code: string; target?: string };

function isForRights(code: string | undefined): code is string {
  return code !== undefined && refusalCodes[code as keyof typeof refusalCodes]?.status === 403;
}

function refusedIn(outcome: Outcome, args: unknown): Refused[] {
  if ('error' in outcome) {
    const code = isRefusal(outcome.error) ? outcome.error.code : undefined;
    return isForRights(code) ? [{ code, target: idAmong(args) }] : [];
  }
  const { results } = outcome.result;
  return (Array.isArray(results) ? (results as { error?: ErrorBody }[]) : []).flatMap((one) =>
    isForRights(one.error?.code) ? { code: one.error.code, target: idAmong(one) } : [],
  );
}

/**
 * Stores an audit entry for a change that was refused for lack of rights, before the caller is told. It never
 * throws, since the call is refused whether the store answers or not.
 */
export async function recordRefusals(
  env: Environment,
  { op, args, caller }: { op: Operation; args: unknown; caller: Caller },
  outcome: Outcome,
): Promise<void> {
  const refused = isAudited(op, args) ? refusedIn(outcome, args) : [];
  if (refused.length === 0) return;
  // It is the caller's team that answers for the attempt.
  const teams = teamsWith(caller, roles);
  const team = teams.length === 1 ? teams[0] : undefined;
  const store = async ({ code, target }: Refused): Promise<void> => {
    const at_ms = env.clock.now();
    const events: RefusalEvent[] = [{ type: 'CallRefused', code }];
    const commit: Commit = {
      ...{ org: caller.org, category: refusalStream.category, key: newKey(at_ms), version: 1 },
      id: randomUUID(),
      schema_version: schemaVersionOf(refusalStream, events),
      at_ms,
      actor: { principal: caller.principal },
      operation: op.name,
      audit: { target, team, details: {} },
      events,
    };
    await env.events.append(commit);
  };
  announceWrite(env, refusalStream.category);
  await Promise.all(refused.map(store)).catch((error: unknown) =>
    env.log.error(
      { err: error, operation: op.name, principal: caller.principal },
      'A refused call could not be audited',
    ),
  );
}
