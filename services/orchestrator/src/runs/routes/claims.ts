import {
  checkCursor,
  type GrantedLease,
  isListedFor,
  isOfHarness,
  type LeaseAnswer,
  type LeaseProposal,
  listAvailableWork,
  numberOf,
  pageOf,
  proposeLease,
  Refusal,
  reachOf,
  reissueLease,
  remitOf,
} from '@synod/contracts';
import { handle, handleMethod, type Route, written } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { childTarget, runTarget } from '../engine/runs.ts';
import { answerOf, chooseItem, claimOf, isInRemit, isOffered, takeItem } from '../work/claim.ts';
import { needsOf } from '../work/items.ts';
import { newLeaseSecret } from '../work/lease-token.ts';
import { leaseNamedBy, reissue } from '../work/reissue.ts';

export function claimRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs } = orchestrator;
  return [
    handleMethod(proposeLease, (proposal) => decideProposal(orchestrator, proposal)),

    handleMethod(reissueLease, ({ call, ...granted }) => {
      const secret = newLeaseSecret();
      return runs.change(childTarget(reachOf(call), 'work item', granted.work_item_id), {
        actor: (run) => leaseNamedBy(run, granted).agent,
        operation: call.operation,
        traceparent: call.traceparent,
        decide(run, nowMs) {
          const lease = leaseNamedBy(run, granted);
          // Tokens of one name share their idempotency keys, but not what they may claim.
          if (!isInRemit(remitOf(call.caller), run, lease.item))
            throw new Refusal(
              'idempotency.conflict',
              'Another token has used this idempotency_key.',
              'Use a new key for each new claim.',
            );
          return reissue(run, lease, secret, nowMs);
        },
        answer(run) {
          const { ended, item } = leaseNamedBy(run, granted);
          if (!ended) return claimOf(run, item, secret);
          return { claimed: false as const, was_worked: ended === 'completed' || ended === 'failed' };
        },
      });
    }),

    // The lease manager passes on a list that names a run, so that it is fresh.
    handle(listAvailableWork, async (input, call) => {
      const { caller } = call;
      const after = Number(checkCursor(input.cursor, /^\d{1,15}$/) ?? 0);
      const remit = remitOf(caller);
      return runs.read(runTarget(reachOf(call), input.run_id ?? ''), (run) => {
        if (!isOfHarness(input.harness, run.created)) return { items: [], next_cursor: null };
        const nowMs = env.clock.now();
        const open = [...run.open.entries(after + 1)]
          .map(([, item]) => item)
          .filter((item) => isOffered(item, nowMs) && isInRemit(remit, run, item))
          .filter((item) => isListedFor(caller.principal, input, needsOf(item)));
        const { entries, next_cursor } = pageOf(open, input.limit, ({ id }) => String(numberOf(id)));
        const items = entries.map(({ id, step, kind, requirements: { role, capabilities } }) => ({
          work_item_id: id,
          run_id: run.id,
          harness_key: run.created.harness_key,
          node: step.node.key,
          role,
          kind,
          capabilities,
        }));
        return { items, next_cursor };
      });
    }),
  ];
}

async function decideProposal({ runs }: Orchestrator, proposal: LeaseProposal): Promise<LeaseAnswer> {
  const { call, claimer, idempotency } = proposal;
  const secret = newLeaseSecret();
  let choice: ReturnType<typeof chooseItem> = 'no_work';
  const answer = await runs.change<LeaseAnswer | GrantedLease>(runTarget(reachOf(call), proposal.run_id), {
    idempotency,
    actor: { principal: claimer.principal, agent_id: claimer.agent_id },
    operation: call.operation,
    traceparent: call.traceparent,
    decide(run, nowMs) {
      choice = chooseItem(run, proposal, nowMs);
      return typeof choice === 'string' ? [] : takeItem(run, choice, proposal, secret, nowMs);
    },
    answer: (run) => answerOf(run, choice, secret),
    remember: () =>
      typeof choice !== 'string' && choice.status === 'leased'
        ? { work_item_id: choice.id, lease_number: choice.leases.length }
        : undefined,
  });
  if (!('claimed' in answer)) return { claimed: false, reason: 'repeated' };
  return answer.claimed ? { ...answer, context: written(answer.context) } : answer;
}
