import { z } from 'zod';

export const evidenceStance = z.enum(['supports', 'contradicts']);
export const critiqueSeverity = z.enum(['minor', 'major', 'blocking']);
export const voteRule = z.enum(['plurality', 'majority', 'supermajority', 'unanimous', 'approval', 'ranked']);
export const voteOutcome = z.enum(['decided', 'undecided', 'no_quorum']);

const signed = {
  author: z.string().describe("A stable label, or the agent's id where authors are not hidden."),
  mine: z.boolean().optional().describe('For a seat: whether it is your own.'),
  label: z.string().optional().describe('In the full record: how the seats see the author.'),
};

const evidenceView = z.object({
  evidence_id: z.string(),
  stance: evidenceStance,
  summary: z.string(),
  uri: z.string().nullable(),
  artifact_id: z.string().nullable(),
  ...signed,
});

const claimView = z.object({
  claim_id: z.string(),
  statement: z.string(),
  status: z.enum(['unverified', 'supported', 'contradicted', 'disputed']),
  evidence: z.array(evidenceView),
  ...signed,
});
export type ClaimView = z.infer<typeof claimView>;

const critiqueView = z.object({
  critique_id: z.string(),
  claim_id: z.string().nullable(),
  severity: critiqueSeverity,
  body: z.string(),
  resolved: z.boolean(),
  responses: z.array(z.object({ body: z.string(), ...signed })),
  ...signed,
});
export type CritiqueView = z.infer<typeof critiqueView>;

const proposalView = z.object({
  proposal_id: z.string(),
  title: z.string().nullable(),
  summary: z.string(),
  body: z.string().nullable(),
  confidence: z.number().nullable(),
  revision: z.number().describe('From 1.'),
  withdrawn: z.boolean().describe('Only the full record holds withdrawn proposals.'),
  claims: z.array(claimView),
  critiques: z.array(critiqueView),
  ...signed,
});
export type ProposalView = z.infer<typeof proposalView>;

const voteView = z.object({
  voter: z.string(),
  choices: z.array(z.string()),
  abstain: z.boolean(),
  rationale: z.string().nullable(),
});
export type VoteView = z.infer<typeof voteView>;

const ballotView = z.object({
  node: z.string(),
  rule: voteRule,
  status: z.enum(['open', 'closed', 'cancelled']),
  seats: z.number(),
  quorum: z.number(),
  proposal_ids: z.array(z.string()),
  votes: z.array(voteView).describe('Until the ballot closes, empty but for your own.'),
});
export type BallotView = z.infer<typeof ballotView>;

const decisionView = z.object({
  decision_id: z.string(),
  node: z.string(),
  rule: voteRule.nullable().describe('Null when a judge decided.'),
  outcome: voteOutcome,
  proposal_id: z.string().nullable().describe('The winner.'),
  tally: z
    .record(z.string(), z.number())
    .describe('By proposal: first choices; under approval, listings; under ranked, the proposals it beats.'),
  judge: z.string().nullable(),
  rationale: z.string().nullable().describe("The judge's."),
  rationales: z.array(z.object({ voter: z.string(), rationale: z.string() })),
  dissent: z.array(voteView).describe('The votes that went against the winner.'),
  decided_at: z.string(),
});
export type DecisionView = z.infer<typeof decisionView>;

export const deliberationView = z.object({
  deliberation_id: z.string(),
  run_id: z.string(),
  proposals: z.array(proposalView),
  ballots: z.array(ballotView),
  decisions: z.array(decisionView),
  prompt: z.string().optional().describe('In the full record: what the harness asked of the first round.'),
  members: z
    .array(z.object({ label: z.string(), principal: z.string(), agent_id: z.string() }))
    .optional()
    .describe('In the full record: who is behind each label.'),
});
export type DeliberationView = z.infer<typeof deliberationView>;

export const seatView = z.object({
  question: z
    .string()
    .optional()
    .describe("For a voter or a judge: the prompt that the debate's seats answered."),
  round: z.number(),
  max_rounds: z.number(),
  rule: voteRule.nullable(),
  self_vote: z.boolean().nullable(),
  you: z.string().describe('How the other seats see you.'),
  deadline_at: z.string().nullable(),
  proposals: z.array(proposalView).describe('In an order that is yours alone.'),
  decisions: z.array(decisionView).describe('Earlier ones, such as the tie that a judge is to settle.'),
});
export type SeatView = z.infer<typeof seatView>;
