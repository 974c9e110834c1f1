import { isSameAgent, type ProposalView } from '@synod/contracts';
import { Proposals, type Signer } from './proposals.ts';
import type { Turn } from './state.ts';

export function signerFor({ seat, member }: Turn): Signer {
  const { anonymous, role } = seat.round.node;
  return ({ agent, label }) => ({
    author: anonymous ? label : agent.agent_id,
    mine: isSameAgent(agent, member.agent, role.distinct_by),
  });
}

/**
 * All that a seat knows: the rounds that had closed when its own opened, and its own turn. Its answers and
 * its refusals are both made from this alone, so neither can betray what is sealed.
 */
export function inSightOf(turn: Turn): Proposals {
  const { deliberation, heard } = turn.seat.round;
  return new Proposals([...deliberation.said.slice(0, heard), ...turn.said], signerFor(turn));
}

/** The proposals that stand, in the seat's own order, and then those that it has just made. */
export function proposalsShownTo(turn: Turn): ProposalView[] {
  const { byId } = inSightOf(turn);
  const ids = new Set([...turn.seat.proposal_order, ...byId.keys()]);
  return [...ids].flatMap((id) => byId.get(id) ?? []).filter(({ withdrawn }) => !withdrawn);
}
