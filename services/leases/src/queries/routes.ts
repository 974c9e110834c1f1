import {
  answerQuery,
  type JsonObject,
  listenForQueries,
  Refusal,
  reachOf,
  runnerRefusal,
  sendQuery,
  tryParse,
  unreadableAnswer,
} from '@synod/contracts';
import { type Environment, handle, handleMethod, type Route } from '@synod/eventing';
import { Switchboard } from './switchboard.ts';

function refusalIn(error: JsonObject): Refusal {
  const { data } = tryParse(runnerRefusal, error);
  return data ? Refusal.from(data) : unreadableAnswer();
}

/** An organisation's askers and runners meet at one replica, as its claimers do. */
export function queryRoutes(env: Environment): Route[] {
  const switchboard = new Switchboard(env.clock);
  return [
    handleMethod(sendQuery, ({ org, teams, runner_id, name, request, timeout_ms }, signals) =>
      switchboard.ask({ org, teams, runner_id }, { name, request }, timeout_ms, signals.interrupted()),
    ),

    handle(listenForQueries, async ({ runner_id, wait_ms = 0 }, call, signals) => ({
      errands: await switchboard.listen({ ...reachOf(call), runner_id }, wait_ms, signals.interrupted()),
    })),

    handle(answerQuery, async ({ errand_id, reply = {}, error }, call) => {
      switchboard.answer(reachOf(call), errand_id, error ? refusalIn(error) : reply);
      return {};
    }),
  ];
}
