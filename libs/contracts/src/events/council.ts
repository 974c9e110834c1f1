import { z } from 'zod';
import { critiqueSeverity, evidenceStance, voteOutcome, voteRule } from '../deliberation-view.ts';
import { event } from './stream.ts';

const lease = { work_item_id: z.string(), attempt: z.number() };
const proposal = { ...lease, proposal_id: z.string() };
const proposalText = {
  title: z.string().nullable(),
  summary: z.string(),
  body: z.string().nullable(),
  confidence: z.number().nullable(),
};

/** What a seat says in a debate. It counts only if the lease that said it completes. */
const contributions = [
  event('ProposalSubmitted', { ...proposal, ...proposalText }),
  // The whole text as it now stands.
  event('ProposalRevised', { ...proposal, ...proposalText }),
  event('ProposalWithdrawn', { ...proposal, reason: z.string().nullable() }),
  event('ClaimAdded', { ...proposal, claim_id: z.string(), statement: z.string() }),
  event('EvidenceAdded', {
    ...lease,
    evidence_id: z.string(),
    claim_id: z.string(),
    stance: evidenceStance,
    summary: z.string(),
    uri: z.string().nullable(),
    artifact_id: z.string().nullable(),
  }),
  event('CritiqueSubmitted', {
    ...proposal,
    critique_id: z.string(),
    claim_id: z.string().nullable(),
    severity: critiqueSeverity,
    body: z.string(),
  }),
  event('CritiqueAnswered', { ...lease, critique_id: z.string(), body: z.string(), resolve: z.boolean() }),
] as const;
export type ContributionEvent = z.infer<(typeof contributions)[number]>;

const seatEvents = [
  ...contributions,
  // No choices is an abstention. A later vote or ruling of one lease replaces the earlier.
  event('VoteCast', { ...lease, choices: z.array(z.string()), rationale: z.string().nullable() }),
  event('RulingRecorded', { ...lease, proposal_id: z.string().nullable(), rationale: z.string() }),
] as const;
export type SeatEvent = z.infer<(typeof seatEvents)[number]>;

const seatEventTypes = new Set<string>(seatEvents.map(({ shape }) => shape.type.value));

export function isSeatEvent(candidate: { type: string }): candidate is SeatEvent {
  return seatEventTypes.has(candidate.type);
}

const step = { step_id: z.string(), node: z.string(), deliberation_id: z.string() };
const deadline = { deadline_at_ms: z.number().nullable() };

/** These are part of a run's stream. A round is one sitting: of a debate, a ballot or a judge. */
export const councilEvents = [
  event('RoundOpened', { ...step, ...deadline, round: z.number(), proposal_ids: z.array(z.string()) }),
  // A retry takes up the round that a failure stopped, with the seats that had completed.
  event('RoundResumed', { ...step, ...deadline, round: z.number() }),
  event('RoundClosed', { ...step, round: z.number(), reason: z.enum(['seats_done', 'deadline']) }),
  ...seatEvents,
  event('DecisionMade', {
    ...step,
    decision_id: z.string(),
    // Null when a judge decided.
    rule: voteRule.nullable(),
    outcome: voteOutcome,
    winner_id: z.string().nullable(),
    tally: z.record(z.string(), z.number()),
    dissenting_seats: z.array(z.number()),
  }),
] as const;
