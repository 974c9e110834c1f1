import {
  type addClaim,
  type addEvidence,
  type ContributionEvent,
  type Input,
  jsonBytes,
  limitExceeded,
  limits,
  notFound,
  type ProposalView,
  Refusal,
  type RunEvent,
  type respondCritique,
  type reviseProposal,
  type submitCritique,
  type submitProposal,
  type withdrawProposal,
} from '@synod/contracts';
import { attemptOf } from '../../lookup.ts';
import type { Lease } from '../../state.ts';
import { seatCountOf } from './rounds.ts';
import { turnOf } from './seats.ts';
import { inSightOf } from './sight.ts';
import type { Turn } from './state.ts';

const IN_SIGHT = 'Use an id from council.get_deliberation with your lease_token.';

export function proposalInSight(turn: Turn, id: string): ProposalView {
  const proposal = inSightOf(turn).byId.get(id);
  if (!proposal || proposal.withdrawn) throw notFound('proposal', id, IN_SIGHT);
  return proposal;
}

function ownProposal(turn: Turn, id: string): ProposalView {
  const proposal = proposalInSight(turn, id);
  if (proposal.mine) return proposal;
  throw new Refusal(
    'auth.forbidden',
    'Only its author may change a proposal.',
    'Critique it with council.submit_critique, or submit one of your own.',
  );
}

/** Each seat gets an equal share of the room that is left, so a refusal says nothing of what the others wrote. */
function say(turn: Turn, event: ContributionEvent): RunEvent[] {
  const { round } = turn.seat;
  const share = (max: number, used: number): number => Math.floor((max - used) / seatCountOf(round.node));
  if (turn.said.length >= limits.seat_contributions.max)
    throw limitExceeded('seat_contributions', 'This seat');
  if (turn.said_bytes + jsonBytes(event) > share(limits.deliberation_bytes.max, round.heard_bytes)) {
    throw limitExceeded('deliberation_bytes', 'If every seat said this much, the deliberation');
  }
  const proposed = [...turn.said.map((said) => said.event), event].filter(
    ({ type }) => type === 'ProposalSubmitted',
  );
  if (proposed.length > 0 && proposed.length > share(limits.proposals.max, round.proposal_ids.length)) {
    throw limitExceeded('proposals', 'If every seat proposed this much, the deliberation');
  }
  return [event];
}

export function propose(lease: Lease, input: Input<typeof submitProposal>, proposal_id: string): RunEvent[] {
  const { summary, title = null, body = null, confidence = null } = input;
  const text = { title, summary, body, confidence };
  return say(turnOf(lease), { type: 'ProposalSubmitted', ...attemptOf(lease), proposal_id, ...text });
}

export function revise(lease: Lease, input: Input<typeof reviseProposal>): RunEvent[] {
  const turn = turnOf(lease);
  const before = ownProposal(turn, input.proposal_id);
  const { proposal_id, title = before.title, summary = before.summary } = input;
  const text = {
    title,
    summary,
    body: input.body ?? before.body,
    confidence: input.confidence ?? before.confidence,
  };
  const fields = Object.keys(text) as (keyof typeof text)[];
  if (fields.every((field) => text[field] === before[field])) return [];
  return say(turn, { type: 'ProposalRevised', ...attemptOf(lease), proposal_id, ...text });
}

export function withdraw(lease: Lease, { proposal_id, reason }: Input<typeof withdrawProposal>): RunEvent[] {
  const turn = turnOf(lease);
  const known = inSightOf(turn).byId.get(proposal_id);
  if (known?.mine && known.withdrawn) return [];
  ownProposal(turn, proposal_id);
  return say(turn, { type: 'ProposalWithdrawn', ...attemptOf(lease), proposal_id, reason: reason ?? null });
}

export function claim(lease: Lease, input: Input<typeof addClaim>, claim_id: string): RunEvent[] {
  const turn = turnOf(lease);
  const { proposal_id } = proposalInSight(turn, input.proposal_id);
  return say(turn, {
    type: 'ClaimAdded',
    ...attemptOf(lease),
    proposal_id,
    claim_id,
    statement: input.statement,
  });
}

export function giveEvidence(
  lease: Lease,
  input: Input<typeof addEvidence>,
  evidence_id: string,
): RunEvent[] {
  const turn = turnOf(lease);
  const { claim_id, stance, summary, uri = null, artifact_id = null } = input;
  const found = inSightOf(turn).claims.get(claim_id);
  if (!found || found.proposal.withdrawn) throw notFound('claim', claim_id, IN_SIGHT);
  const evidence = { evidence_id, claim_id, stance, summary, uri, artifact_id };
  return say(turn, { type: 'EvidenceAdded', ...attemptOf(lease), ...evidence });
}

export function criticise(
  lease: Lease,
  input: Input<typeof submitCritique>,
  critique_id: string,
): RunEvent[] {
  const turn = turnOf(lease);
  const { proposal_id, claim_id = null, severity, body } = input;
  const { claims } = proposalInSight(turn, proposal_id);
  if (claim_id !== null && !claims.some((made) => made.claim_id === claim_id)) {
    throw notFound('claim', claim_id, "Use one of this proposal's claims, or leave claim_id out.");
  }
  const critique = { critique_id, proposal_id, claim_id, severity, body };
  return say(turn, { type: 'CritiqueSubmitted', ...attemptOf(lease), ...critique });
}

export function respond(
  lease: Lease,
  { critique_id, body, resolve }: Input<typeof respondCritique>,
): RunEvent[] {
  const turn = turnOf(lease);
  const found = inSightOf(turn).critiques.get(critique_id);
  if (!found || found.proposal.withdrawn) throw notFound('critique', critique_id, IN_SIGHT);
  if (resolve && !found.critique.mine) {
    throw new Refusal(
      'auth.forbidden',
      'Only its critic may resolve a critique.',
      'Respond without resolve.',
    );
  }
  return say(turn, { type: 'CritiqueAnswered', ...attemptOf(lease), critique_id, body, resolve });
}
