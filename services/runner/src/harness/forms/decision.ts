import { castVote, recordDecision, type SeatView } from '@synod/contracts';
import { z } from 'zod';
import type { WorkLease } from '../lease.ts';
import { type Form, oneOf, orNull, readAnswer, shapedAs } from './form.ts';

const choicesUnder: Partial<Record<NonNullable<SeatView['rule']>, string>> = {
  ranked: 'the proposal ids from best to worst',
  approval: 'the id of every proposal that you would accept',
};

function proposalIn({ proposals }: SeatView): z.ZodType<string> {
  return oneOf(proposals.map(({ proposal_id }) => proposal_id));
}

export function voteForm(lease: WorkLease, seat: SeatView): Form {
  const { abstain, rationale } = castVote.input.shape;
  const shape = z.strictObject({
    rationale: orNull(rationale),
    choices: z.array(proposalIn(seat)).default([]),
    abstain,
  });
  const choices = (seat.rule && choicesUnder[seat.rule]) ?? 'the id of the best proposal';
  const own = seat.self_vote === false ? ' You may not vote for a proposal that is marked as mine.' : '';
  return {
    request: `Give your vote as a JSON object, with as "choices" ${choices}. To abstain, choose none.${own}`,
    ...shapedAs(shape),
    async accept(answer) {
      const vote = readAnswer(shape, answer);
      await lease.call(castVote, { ...vote, abstain: vote.abstain || vote.choices.length === 0 });
      return {};
    },
  };
}

export function judgeForm(lease: WorkLease, seat: SeatView): Form {
  const shape = z.strictObject({
    rationale: recordDecision.input.shape.rationale,
    proposal_id: proposalIn(seat).nullable(),
  });
  return {
    request:
      'Give your decision as a JSON object, with the "proposal_id" of the winner, or null to choose none.',
    ...shapedAs(shape),
    async accept(answer) {
      const { rationale, proposal_id } = readAnswer(shape, answer);
      const decision = { rationale, proposal_id: proposal_id ?? undefined };
      const idempotency_key = lease.keyFor(recordDecision.name, JSON.stringify(decision));
      await lease.call(recordDecision, { ...decision, idempotency_key });
      return {};
    },
  };
}
