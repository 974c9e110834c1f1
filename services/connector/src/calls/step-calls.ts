import {
  type CallAction,
  type CallResult,
  type ConnectionType,
  type FailureCode,
  isRefusal,
  isTransientStatus,
  type Refusal,
  type RefusalCode,
  type StepCall,
} from '@synod/contracts';
import { handleMethod, type Route, TransientMap } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Connections } from '../connections/connections.ts';
import type { Line } from '../connections/line.ts';

/** Long enough for another orchestrator to take over from one that has gone. */
const UNHEARD = { max: 64, ttl: 60_000, ttlAutopurge: true };

const FINAL: Partial<Record<RefusalCode, FailureCode>> = {
  not_found: 'connection.missing',
  'connection.forbidden': 'connection.forbidden',
  'secret.missing': 'secret.missing',
  'limit.exceeded': 'limit.exceeded',
};

/** Answers one kind of call for steps. `perform` may let the line's refusals through. */
export function stepCallRoute<Request, Answer>(
  connections: Connections,
  action: CallAction<Request, Answer>,
  types: readonly ConnectionType[],
  perform: (line: Line, call: StepCall<Request>) => Promise<CallResult<Answer>>,
): Route {
  const inHand = new TransientMap<string, Promise<CallResult<Answer>>>();
  /** The results of tries whose orchestrator went away meanwhile. */
  const unheard = new LRUCache<string, CallResult<Answer>>(UNHEARD);

  async function attempt(call: StepCall<Request>): Promise<CallResult<Answer>> {
    const { org, connection, user, traceparent } = call;
    try {
      return await perform(await connections.open(org, connection, { types, user, traceparent }), call);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return resultOf(error);
    }
  }

  return handleMethod(action, async (call, { gone }) => {
    const name = `${call.org}/${call.try_id}`;
    const known = unheard.get(name);
    if (known) return known;
    const trying = inHand.get(name) ?? attempt(call).finally(() => inHand.delete(name));
    inHand.set(name, trying);
    const result = await trying;
    if (gone.aborted) unheard.set(name, result);
    return result;
  });
}

export function resultOf(refusal: Refusal): CallResult<never> {
  const { code, message, hint, details } = refusal;
  if (code === 'rate.limited')
    return { result: 'held', message, retry_after_ms: Number(details?.retry_after_ms) };
  // An error page that is too large to read is an error like any other.
  if (code === 'connection.failed' || isTransientStatus(Number(details?.status)))
    return { result: 'failed', message };
  const final = FINAL[code];
  if (!final) throw refusal;
  return { result: 'refused', failure: { code: final, message: `${message} ${hint}`, details } };
}
