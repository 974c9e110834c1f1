import { z } from 'zod';
import { critiqueSeverity, deliberationView, evidenceStance } from '../deliberation-view.ts';
import { id, idempotencyKey, longText, name, shortText } from '../fields.ts';
import { operation } from '../operation.ts';

export type * from '../deliberation-view.ts';

const seatName = z.strictObject({
  lease_token: id.optional().describe('From work.claim. The recommended way to name your seat.'),
  work_item_id: id.optional().describe('If given, it must be the item of your seat.'),
  deliberation_id: id.optional().describe('With author_agent_id, in place of lease_token.'),
  author_agent_id: name.optional().describe('The agent_id that you claimed the seat with.'),
  run_id: id.optional().describe('With role_key, in place of lease_token.'),
  role_key: name.optional().describe('The role of your seat.'),
});
export type SeatName = z.infer<typeof seatName>;
export const seatArguments: readonly string[] = Object.keys(seatName.shape);

const paragraph = z.string().min(1).max(10_000);
const proposalId = id.describe('From context.deliberation or council.get_deliberation.');
const proposalText = {
  summary: paragraph.describe('The proposal in a few sentences.'),
  title: shortText.optional().describe('A short name for it.'),
  body: longText.optional().describe('The proposal in full.'),
  confidence: z.number().min(0).max(1).optional().describe('How sure you are, from 0 to 1.'),
};

const seatRefusals = [
  'lease.lost',
  'council.not_seated',
  'council.seat_ambiguous',
  'policy.denied',
  'approval.required',
] as const;
const seated = {
  toolset: 'council',
  scope: 'team',
  service: 'orchestrator',
  roles: ['worker'],
  refusals: seatRefusals,
} as const;
const creates = { ...seated, refusals: [...seatRefusals, 'idempotency.conflict'] } as const;

export const submitProposal = operation({
  ...creates,
  name: 'council.submit_proposal',
  description:
    'From a debate seat, propose an answer. The others see it once you have called work.complete and the round has closed.',
  input: seatName.extend({ ...proposalText, idempotency_key: idempotencyKey }),
  output: z.object({ proposal_id: z.string() }),
});

export const reviseProposal = operation({
  ...seated,
  name: 'council.revise_proposal',
  description: 'From a debate seat, change a proposal of your own. What you leave out stays as it is.',
  input: seatName.extend({
    proposal_id: proposalId,
    ...proposalText,
    summary: proposalText.summary.optional(),
  }),
  output: z.object({ proposal_id: z.string(), revision: z.number() }),
});

export const withdrawProposal = operation({
  ...seated,
  name: 'council.withdraw_proposal',
  description: 'From a debate seat, take back a proposal of your own, so that it is not voted on.',
  input: seatName.extend({ proposal_id: proposalId, reason: paragraph.optional().describe('Why.') }),
  output: z.object({ proposal_id: z.string() }),
});

export const addClaim = operation({
  ...creates,
  name: 'council.add_claim',
  description: 'From a debate seat, state a checkable fact that a proposal rests on.',
  input: seatName.extend({
    proposal_id: proposalId,
    statement: paragraph.describe('The fact.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ claim_id: z.string() }),
});

export const addEvidence = operation({
  ...creates,
  name: 'council.add_evidence',
  description:
    "From a debate seat, support or contradict a claim. A claim's status follows from its evidence.",
  input: seatName.extend({
    claim_id: id.describe("From council.add_claim or a proposal's claims."),
    stance: evidenceStance.describe('What the evidence does to the claim.'),
    summary: paragraph.describe('What the evidence shows.'),
    uri: z.string().min(1).max(4000).optional().describe('Where it can be found. Synod never fetches it.'),
    artifact_id: id.optional().describe('From artifact.put. Those who see the evidence may read it.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ evidence_id: z.string() }),
});

export const submitCritique = operation({
  ...creates,
  name: 'council.submit_critique',
  description: 'From a debate seat, say what is wrong with a proposal or with one of its claims.',
  input: seatName.extend({
    proposal_id: proposalId,
    body: longText.min(1).describe('The critique.'),
    claim_id: id.optional().describe('The claim of this proposal that it is about.'),
    severity: critiqueSeverity.default('minor').describe('How much it matters.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ critique_id: z.string() }),
});

export const respondCritique = operation({
  ...creates,
  name: 'council.respond_critique',
  description: 'From a debate seat, answer a critique. Only its critic may mark it resolved.',
  input: seatName.extend({
    critique_id: id.describe("From a proposal's critiques."),
    body: longText.min(1).describe('Your answer.'),
    resolve: z.boolean().default(false).describe('Your own critique has been met.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ critique_id: z.string() }),
});

export const castVote = operation({
  ...seated,
  name: 'council.cast_vote',
  description:
    'From a vote seat, choose among the proposals or abstain. You may vote again until you call work.complete, which makes it count.',
  input: seatName.extend({
    choices: z
      .array(id)
      .max(1000)
      .optional()
      .describe(
        'Proposal ids, best first. The rules approval and ranked read all of them, the others the first.',
      ),
    abstain: z.boolean().default(false).describe('Take part without choosing.'),
    rationale: paragraph.optional().describe('Why. The decision keeps it.'),
  }),
  output: z.object({ choices: z.array(z.string()), abstain: z.boolean() }),
  refusals: [...seatRefusals, 'vote.self_vote'],
});

export const recordDecision = operation({
  ...creates,
  name: 'council.record_decision',
  description:
    "From a judge's seat, decide. You may decide again until you call work.complete, which makes it count.",
  input: seatName.extend({
    rationale: longText.min(1).describe('Why.'),
    proposal_id: proposalId.optional().describe('The winner. Leave it out to choose none.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ decision_id: z.string() }),
});

export const getDeliberation = operation({
  name: 'council.get_deliberation',
  description:
    "Read a council's proposals, claims, critiques, ballots and decisions. With lease_token: what your seat may see. With deliberation_id alone: the full record, which needs the role viewer.",
  toolset: 'council',
  scope: 'team',
  service: 'orchestrator',
  roles: ['worker', 'viewer'],
  readOnly: true,
  input: z.strictObject({
    lease_token: id.optional().describe('From work.claim.'),
    work_item_id: seatName.shape.work_item_id,
    deliberation_id: id.optional().describe("From a run's steps."),
  }),
  output: deliberationView,
  refusals: ['lease.lost', 'council.not_seated', 'policy.denied', 'approval.required'],
});
