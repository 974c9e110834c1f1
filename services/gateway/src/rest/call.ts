import { type Caller, findOperation, isJsonObject } from '@synod/contracts';
import { jsonOf } from '@synod/eventing';
import type { Dispatcher, Requester } from '../dispatcher.ts';
import { malformedBody, readJson } from '../http/body.ts';
import type { Exchange } from '../http/exchange.ts';

/** `POST /v1/<name>`. A call without arguments needs no body. */
export async function serveCall(
  exchange: Exchange,
  dispatcher: Dispatcher,
  name: string,
  caller: Caller,
  hold: Requester['hold'],
): Promise<void> {
  if (exchange.query) refuseArgumentsIn(exchange.query, name);
  const args = await readJson(exchange.request);
  if (args !== undefined && !isJsonObject(args))
    throw malformedBody('The request body is not a JSON object.');
  const requester = { caller, origin: exchange.origin, ...exchange.trace(), gone: exchange.gone, hold };
  const answer = await dispatcher.answer(name, args, requester);
  if ('refusal' in answer) exchange.refuse(answer.refusal);
  else exchange.sendJson(200, jsonOf(answer.result));
}

/** Passed over, a filter would give a list that only looks filtered. */
function refuseArgumentsIn(query: string, name: string): void {
  const known = findOperation(name)?.input.shape ?? {};
  const misplaced = [...new URLSearchParams(query).keys()].find((key) => Object.hasOwn(known, key));
  if (misplaced)
    throw malformedBody(`The argument "${misplaced}" is in the address. Arguments go in the JSON body.`);
}
