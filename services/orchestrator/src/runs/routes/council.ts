import {
  addClaim,
  addEvidence,
  type Call,
  castVote,
  type DeliberationView,
  getDeliberation,
  hasRoleSomewhere,
  type Input,
  Refusal,
  randomHex,
  reachOf,
  recordDecision,
  respondCritique,
  reviseProposal,
  type SeatName,
  submitCritique,
  submitProposal,
  withdrawProposal,
} from '@synod/contracts';
import { handle, idempotencyOf, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { childTarget, leaseTarget, runTarget, type Target } from '../engine/runs.ts';
import * as contributions from '../nodes/council/contributions.ts';
import { decisionIdOf, rule, vote } from '../nodes/council/decisions.ts';
import { findSeat, notSeated, turnOf } from '../nodes/council/seats.ts';
import { type CouncilNode, deliberationOf } from '../nodes/council/state.ts';
import { fullRecord, recordForSeat } from '../nodes/council/views.ts';
import { type LeaseCommand, underPolicy } from './from-lease.ts';
import { artifactCheck } from './named-artifacts.ts';

export function councilRoutes(orchestrator: Orchestrator): Route[] {
  const debating = <Answer>(call: Call, input: SeatName, command: LeaseCommand<Answer>): Promise<Answer> =>
    fromSeat(orchestrator, call, input, 'debate', command);

  return [
    handle(submitProposal, async (input, call) => {
      const proposal_id = mintId('proposal', call, input);
      return debating(call, input, {
        decide: (_run, lease) => contributions.propose(lease, input, proposal_id),
        answer: () => ({ proposal_id }),
      });
    }),
    handle(reviseProposal, (input, call) =>
      debating(call, input, {
        decide: (_run, lease) => contributions.revise(lease, input),
        answer(_run, lease) {
          const { proposal_id, revision } = contributions.proposalInSight(turnOf(lease), input.proposal_id);
          return { proposal_id, revision };
        },
      }),
    ),
    handle(withdrawProposal, (input, call) =>
      debating(call, input, {
        decide: (_run, lease) => contributions.withdraw(lease, input),
        answer: () => ({ proposal_id: input.proposal_id }),
      }),
    ),
    handle(addClaim, async (input, call) => {
      const claim_id = mintId('claim', call, input);
      return debating(call, input, {
        decide: (_run, lease) => contributions.claim(lease, input, claim_id),
        answer: () => ({ claim_id }),
      });
    }),
    handle(addEvidence, async (input, call) => {
      const evidence_id = mintId('evidence', call, input);
      const named = input.artifact_id === undefined ? [] : [input.artifact_id];
      const checkArtifacts = await artifactCheck(orchestrator, call.caller.org, named);
      return debating(call, input, {
        decide(run, lease) {
          checkArtifacts(run, lease);
          return contributions.giveEvidence(lease, input, evidence_id);
        },
        answer: () => ({ evidence_id }),
      });
    }),
    handle(submitCritique, async (input, call) => {
      const critique_id = mintId('critique', call, input);
      return debating(call, input, {
        decide: (_run, lease) => contributions.criticise(lease, input, critique_id),
        answer: () => ({ critique_id }),
      });
    }),
    handle(respondCritique, (input, call) =>
      debating(call, input, {
        decide: (_run, lease) => contributions.respond(lease, input),
        answer: () => ({ critique_id: input.critique_id }),
      }),
    ),
    handle(castVote, (input, call) =>
      fromSeat(orchestrator, call, input, 'vote', {
        decide: (_run, lease) => vote(lease, input),
        answer: () => ({ choices: input.choices ?? [], abstain: input.abstain }),
      }),
    ),
    handle(recordDecision, (input, call) =>
      fromSeat(orchestrator, call, input, 'judge', {
        decide: (_run, lease) => rule(lease, input),
        answer: (run, { item }) => ({ decision_id: decisionIdOf(run, item.step) }),
      }),
    ),
    handle(getDeliberation, (input, call) => read(orchestrator, input, call)),
  ];
}

function targetOf(call: Call, { lease_token, deliberation_id, run_id }: SeatName): Target {
  const reach = reachOf(call);
  if (lease_token !== undefined) return leaseTarget(reach, lease_token);
  if (deliberation_id !== undefined) return childTarget(reach, 'deliberation', deliberation_id);
  if (run_id !== undefined) return runTarget(reach, run_id);
  throw notSeated('The call names no seat.');
}

/** Random, since a count or a time would tell a seat of what is sealed, and whose turn came when. */
function mintId(prefix: string, call: Call, seat: SeatName): string {
  return `${prefix}_${targetOf(call, seat).key}_${randomHex(6)}`;
}

async function fromSeat<Answer>(
  orchestrator: Orchestrator,
  call: Call,
  input: SeatName & { idempotency_key?: string },
  type: CouncilNode['type'] | undefined,
  command: LeaseCommand<Answer>,
): Promise<Answer> {
  const { org, principal } = call.caller;
  const { lease, answer } = await underPolicy(orchestrator, call, input, {
    ...command,
    target: targetOf(call, input),
    idempotency: idempotencyOf(call, input),
    find: (run, nowMs) => findSeat(run, principal, input, type, nowMs),
  });
  if (lease) await orchestrator.heartbeats.renew(org, lease);
  return answer;
}

async function read(
  orchestrator: Orchestrator,
  input: Input<typeof getDeliberation>,
  call: Call,
): Promise<DeliberationView> {
  const { lease_token, deliberation_id } = input;
  if (lease_token !== undefined) {
    return fromSeat(orchestrator, call, input, undefined, {
      answer: (run, lease) => recordForSeat(run, turnOf(lease)),
    });
  }
  if (deliberation_id === undefined) {
    throw new Refusal('input.invalid', 'Name what to read.', 'Give lease_token or deliberation_id.');
  }
  if (!hasRoleSomewhere(call.caller, 'viewer')) {
    throw new Refusal(
      'auth.forbidden',
      'The full record of a deliberation needs the role viewer.',
      'Pass your lease_token to read what your seat may see.',
    );
  }
  return orchestrator.runs.read(
    childTarget(reachOf(call, ['viewer']), 'deliberation', deliberation_id),
    (run) => fullRecord(run, deliberationOf(run, deliberation_id)),
  );
}
