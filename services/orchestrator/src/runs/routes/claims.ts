import {
  checkCursor,
  isListedFor,
  type LeaseAnswer,
  type LeaseProposal,
  listAvailableWork,
  numberOf,
  pageOf,
  proposeLease,
} from '@synod/contracts';
import { handle, handleMethod, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { runTarget } from '../engine/runs.ts';
import { answerOf, chooseItem, isOffered, takeItem } from '../work/claim.ts';
import { needsOf } from '../work/items.ts';
import { newLeaseSecret } from '../work/lease-token.ts';

export function claimRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runs } = orchestrator;
  return [
    handleMethod(proposeLease, (proposal) => decideProposal(orchestrator, proposal)),

    // The lease manager passes on a list that names a run, so that it is fresh.
    handle(listAvailableWork, async (input, { caller }) => {
      const after = Number(checkCursor(input.cursor, /^\d{1,15}$/) ?? 0);
      return runs.read(runTarget(caller.org, input.run_id ?? ''), (run) => {
        const nowMs = env.clock.now();
        const open = [...run.open.entries(after + 1)]
          .map(([, item]) => item)
          .filter((item) => isOffered(item, nowMs) && isListedFor(caller.principal, input, needsOf(item)));
        const { entries, next_cursor } = pageOf(open, input.limit, ({ id }) => String(numberOf(id)));
        const items = entries.map(({ id, step, kind, requirements: { role, capabilities } }) => ({
          work_item_id: id,
          run_id: run.id,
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

function decideProposal({ runs }: Orchestrator, proposal: LeaseProposal): Promise<LeaseAnswer> {
  const { call, claimer } = proposal;
  const secret = newLeaseSecret();
  let choice: ReturnType<typeof chooseItem> = 'no_work';
  return runs.change(runTarget(call.caller.org, proposal.run_id), {
    actor: { principal: claimer.principal, agent_id: claimer.agent_id },
    traceparent: call.traceparent,
    decide(run, nowMs) {
      choice = chooseItem(run, proposal, nowMs);
      return typeof choice === 'string' ? [] : takeItem(run, choice, proposal, secret, nowMs);
    },
    answer: (run) => answerOf(run, choice, secret),
  });
}
