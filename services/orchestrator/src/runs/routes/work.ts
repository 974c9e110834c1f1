import {
  completeWork,
  failWork,
  getWorkContext,
  heartbeatWork,
  readWorkContext,
  releaseWork,
} from '@synod/contracts';
import { handle, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { reportUsage } from '../budget/usage.ts';
import { failAttempt, releaseLease } from '../work/attempts.ts';
import { completeItem, completionAnswer } from '../work/completion.ts';
import { contextOf, readContext } from '../work/context.ts';
import { findLease } from '../work/lease-token.ts';
import { handedCode } from './code.ts';
import { fromLease } from './from-lease.ts';
import { heartbeat } from './heartbeat.ts';
import { artifactCheck } from './named-artifacts.ts';
import { NextClaim, Stays } from './next-claim.ts';
import { checkPlanReferences } from './plans.ts';

export function workRoutes(orchestrator: Orchestrator): Route[] {
  const { env, heartbeats } = orchestrator;
  const stays = new Stays(env);
  return [
    handle(getWorkContext, async (input, call) => {
      const { lease, answer } = await fromLease(orchestrator, call, input, { answer: contextOf });
      await heartbeats.renew(call.caller.org, lease);
      return { context: answer };
    }),

    handle(readWorkContext, async (input, call) => {
      const { lease, answer } = await fromLease(orchestrator, call, input, {
        answer: (run, lease) => readContext(run, lease, input),
      });
      await heartbeats.renew(call.caller.org, lease);
      return answer;
    }),

    handle(heartbeatWork, (input, call) => heartbeat(orchestrator, input, call)),

    handle(completeWork, async (input, call, signals) => {
      await checkPlanReferences(orchestrator, call, input);
      const codeFrom = await handedCode(orchestrator, call, input);
      const checkArtifacts = await artifactCheck(orchestrator, call.caller.org, input.artifact_ids ?? []);
      const next =
        input.claim_next &&
        new NextClaim(env, call, input.claim_next, await stays.allows(call, input, input.claim_next));
      const { lease, answer } = await fromLease(orchestrator, call, input, {
        find: (run) => findLease(run, input),
        decide(run, lease, nowMs) {
          if (!lease.ended) checkArtifacts(run, lease);
          return completeItem(
            run,
            lease,
            { ...input, diff: undefined, ...(!lease.ended && codeFrom(run, lease)) },
            nowMs,
          );
        },
        andThen: next && ((run, lease, nowMs) => next.decide(run, lease, nowMs)),
        answer: (run, lease, events) => ({
          ...completionAnswer(lease, input),
          next: events.length > 0 ? next?.grantIn(run) : undefined,
        }),
      });
      return next ? { ...answer, next: await next.settle(answer.next, lease, signals) } : answer;
    }),

    handle(failWork, async (input, call) => {
      const { answer } = await fromLease(orchestrator, call, input, {
        decide: (run, lease, nowMs) => [
          ...reportUsage(lease, input.usage),
          ...failAttempt(run, lease, input, nowMs),
        ],
        answer: (run, { item }) => ({
          work_item_id: item.id,
          run_status: run.status,
          will_retry: item.status === 'open',
        }),
      });
      return answer;
    }),

    handle(releaseWork, async (input, call) => {
      const { answer } = await fromLease(orchestrator, call, input, {
        decide: (_run, lease, nowMs) => releaseLease(lease, input, nowMs),
        answer: (run, { item }) => ({ work_item_id: item.id, run_status: run.status }),
      });
      return answer;
    }),
  ];
}
