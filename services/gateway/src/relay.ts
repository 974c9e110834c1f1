import { findOperation, jsonBytes, limitExceeded, limits, putArtifact, relayCall } from '@synod/contracts';
import { handleMethod, type Route } from '@synod/eventing';
import type { Dispatcher } from './dispatcher.ts';
import { traceIn } from './http/exchange.ts';
import type { Authenticator } from './tokens/authenticator.ts';

/**
 * The way in for a client on the bus. Such a client may send anything, so this takes a token, as HTTP does,
 * and is all that the gateway serves there.
 */
export function relayRoute(authenticator: Authenticator, dispatcher: Dispatcher): Route {
  return handleMethod(relayCall, async (request, { gone }) => {
    const authenticate = () => authenticator.authenticate(`Bearer ${request?.token ?? ''}`);
    const caller = await authenticate();
    const name = String(request.operation);
    // The bus has no streaming route, so an artifact comes whole, and is held to its own limit.
    if (findOperation(name) !== putArtifact && jsonBytes(request.args) > limits.request_bytes.max) {
      throw limitExceeded('request_bytes', 'The request');
    }
    const answer = await dispatcher.answer(name, request.args, {
      caller,
      ...traceIn(request),
      gone,
      hold: authenticate,
    });
    if ('refusal' in answer) throw answer.refusal;
    return answer.result;
  });
}
