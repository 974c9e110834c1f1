import {
  addClaim,
  addEvidence,
  isRefusal,
  type Operation,
  type Output,
  respondCritique,
  reviseProposal,
  type SeatView,
  submitCritique,
  submitProposal,
  withdrawProposal,
} from '@synod/contracts';
import type { LeaseArguments, WorkLease } from '../lease.ts';
import { type ClaimMade, type DebateTurn, type ProposalMade, turnShape } from './debate-turn.ts';
import { type Form, readAnswer, shapedAs } from './form.ts';

export function debateForm(lease: WorkLease, seat: SeatView): Form {
  const shape = turnShape(seat);
  const speaker = new Speaker(lease, seat);
  return {
    request: requestOf(seat),
    ...shapedAs(shape),
    async accept(answer) {
      await speaker.take(readAnswer(shape, answer));
      return {};
    },
  };
}

function requestOf({ proposals }: SeatView): string {
  const sentences = [
    'Give your turn in the debate as a JSON object.',
    proposals.some(({ mine }) => mine)
      ? 'Your own proposal is marked as mine. "proposal" revises it, and null leaves it as it is.'
      : 'Put your own answer in "proposal", with the claims that it rests on and your evidence for them.',
    proposals.length > 0 &&
      'Use "critiques" for what is wrong with a proposal, "responses" to answer critiques, and "evidence" for or against a claim. Repeat nothing that has been said: with nothing to add, leave everything empty.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Makes a seat's council calls. A corrected turn may repeat what was recorded before a refusal, to no effect. */
class Speaker {
  private proposalId: string | undefined;
  /** The ids of its proposal's claims, by statement. */
  private readonly claims: Map<string, string>;

  constructor(
    private readonly lease: WorkLease,
    private readonly seat: SeatView,
  ) {
    const own = seat.proposals.find(({ mine }) => mine);
    this.proposalId = own?.proposal_id;
    this.claims = new Map(own?.claims.map(({ statement, claim_id }) => [statement, claim_id]));
  }

  async take({ proposal, withdrawal, evidence, critiques, responses }: DebateTurn): Promise<void> {
    for (const entry of evidence) await this.sayOnce(addEvidence, entry);
    for (const entry of critiques) await this.sayOnce(submitCritique, entry);
    for (const entry of responses) {
      await this.sayOnce(respondCritique, {
        ...entry,
        resolve: entry.resolve && this.isCritic(entry.critique_id),
      });
    }
    if (proposal) await this.propose(proposal);
    else if (withdrawal !== undefined && this.proposalId !== undefined)
      await this.say(withdrawProposal, { proposal_id: this.proposalId, reason: withdrawal });
  }

  private async propose({ claims, ...text }: ProposalMade): Promise<void> {
    if (this.proposalId === undefined)
      this.proposalId = (await this.sayOnce(submitProposal, text))?.proposal_id;
    else await this.say(reviseProposal, { proposal_id: this.proposalId, ...text });
    if (this.proposalId === undefined) return;
    for (const claim of claims) await this.claim(this.proposalId, claim);
  }

  private async claim(proposal_id: string, { statement, evidence }: ClaimMade): Promise<void> {
    const claim_id =
      this.claims.get(statement) ?? (await this.sayOnce(addClaim, { proposal_id, statement }))?.claim_id;
    if (claim_id === undefined) return;
    const known = this.seat.proposals
      .flatMap(({ claims }) => claims)
      .find((claim) => claim.claim_id === claim_id);
    for (const entry of evidence) {
      if (!known?.evidence.some(({ summary }) => summary === entry.summary))
        await this.sayOnce(addEvidence, { claim_id, ...entry });
    }
  }

  private isCritic(id: string): boolean {
    const critiques = this.seat.proposals.flatMap((proposal) => proposal.critiques);
    return critiques.some(({ critique_id, mine }) => critique_id === id && mine);
  }

  private sayOnce<Op extends Operation>(op: Op, args: LeaseArguments<Op>): Promise<Output<Op> | undefined> {
    return this.say(op, { ...args, idempotency_key: this.lease.keyFor(op.name, JSON.stringify(args)) });
  }

  /** What a tools policy denies is left unsaid, unless the debate would be left without any proposal. */
  private async say<Op extends Operation>(op: Op, args: LeaseArguments<Op>): Promise<Output<Op> | undefined> {
    try {
      return await this.lease.call(op, args);
    } catch (error) {
      const hasSubject = this.seat.proposals.length > 0 || this.proposalId !== undefined;
      if (isRefusal(error, 'policy.denied') && hasSubject) return undefined;
      throw error;
    }
  }
}
