import {
  type castVote,
  childId,
  type Input,
  notFound,
  Refusal,
  type RunEvent,
  type RunEventOf,
  type recordDecision,
} from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import { attemptOf } from '../../lookup.ts';
import type { Lease, Run, Step } from '../../state.ts';
import { proposalInSight } from './contributions.ts';
import { turnOf } from './seats.ts';
import { inSightOf } from './sight.ts';
import { completedTurns, type Round } from './state.ts';
import { backs, countVotes } from './vote-rules.ts';

export type Verdict = Omit<
  RunEventOf<'DecisionMade'>,
  'type' | 'step_id' | 'node' | 'deliberation_id' | 'decision_id'
>;

/** A step makes one decision at most. */
export function decisionIdOf(run: Run, step: Step): string {
  return childId('decision', run.key, step.number);
}

export function vote(lease: Lease, { choices = [], abstain, rationale }: Input<typeof castVote>): RunEvent[] {
  const turn = turnOf(lease);
  const { rule, self_vote } = turn.seat.round.node as NodeOf<'vote'>;
  checkForm(choices, abstain);
  const { standing } = inSightOf(turn);
  const unknown = choices.find((id) => !standing.some(({ proposal_id }) => proposal_id === id));
  if (unknown !== undefined) {
    throw notFound('proposal', unknown, 'Choose among the ids in context.deliberation.proposals.');
  }
  if (!self_vote && standing.some(({ mine, proposal_id }) => mine && backs(rule, choices, proposal_id))) {
    throw new Refusal(
      'vote.self_vote',
      'This ballot does not let you vote for your own proposal.',
      'Choose one whose mine is false, or abstain.',
    );
  }
  return [{ type: 'VoteCast', ...attemptOf(lease), choices, rationale: rationale ?? null }];
}

function checkForm(choices: string[], abstain: boolean): void {
  if (abstain === choices.length > 0) {
    const message = abstain ? 'An abstention has no choices.' : 'The vote has no choices.';
    throw new Refusal('input.invalid', message, 'Give either choices or abstain: true.');
  }
  if (new Set(choices).size < choices.length) {
    throw new Refusal('input.invalid', 'A proposal is chosen twice.', 'List each once, best first.');
  }
}

export function rule(lease: Lease, { proposal_id, rationale }: Input<typeof recordDecision>): RunEvent[] {
  if (proposal_id !== undefined) proposalInSight(turnOf(lease), proposal_id);
  return [{ type: 'RulingRecorded', ...attemptOf(lease), proposal_id: proposal_id ?? null, rationale }];
}

/** Abstentions count towards the quorum and nowhere else. */
export function ballotVerdict(round: Round, node: NodeOf<'vote'>): Verdict {
  const present = completedTurns(round);
  const votes = present.flatMap(({ seat, vote }) =>
    vote?.choices.length ? [{ seat: seat.number, choices: vote.choices }] : [],
  );
  const count = countVotes(
    node,
    round.proposal_ids,
    votes.map(({ choices }) => choices),
  );
  const hasQuorum = present.length >= node.quorum;
  const winner = hasQuorum ? count.winner : null;
  const dissent = votes.filter(({ choices }) => winner !== null && !backs(node.rule, choices, winner));
  return {
    rule: node.rule,
    outcome: hasQuorum ? (winner === null ? 'undecided' : 'decided') : 'no_quorum',
    winner_id: winner,
    tally: count.tally,
    dissenting_seats: dissent.map(({ seat }) => seat),
  };
}

export function judgeVerdict(round: Round): Verdict {
  const winner_id = completedTurns(round)[0]?.ruling?.proposal_id ?? null;
  return { rule: null, outcome: 'decided', winner_id, tally: {}, dissenting_seats: [] };
}
