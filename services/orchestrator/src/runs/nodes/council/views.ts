import {
  type BallotView,
  type DecisionView,
  type DeliberationView,
  isoTime,
  type JsonObject,
  type RunEventOf,
  type SeatView,
  type VoteView,
} from '@synod/contracts';
import type { Run } from '../../state.ts';
import { Proposals, type Signer } from './proposals.ts';
import { proposalsShownTo, signerFor } from './sight.ts';
import {
  completedTurns,
  type Deliberation,
  debatesOf,
  isCouncilNode,
  type Round,
  type Turn,
} from './state.ts';

/** A seat's `context.deliberation`. */
export function seatViewOf(turn: Turn): SeatView {
  const { node, number, deliberation, deadline_at_ms } = turn.seat.round;
  const sign = signerFor(turn);
  return {
    ...(node.type !== 'debate' && { question: questionOf(deliberation) }),
    round: number,
    max_rounds: node.type === 'debate' ? node.max_rounds : 1,
    rule: node.type === 'vote' ? node.rule : null,
    self_vote: node.type === 'vote' ? node.self_vote : null,
    you: sign(turn.member).author,
    deadline_at: deadline_at_ms === null ? null : isoTime(deadline_at_ms),
    proposals: proposalsShownTo(turn),
    decisions: decisionsOf(deliberation, sign),
  };
}

/** What the seats of its latest debate were asked, if that node has a prompt. */
function questionOf(deliberation: Deliberation): string | undefined {
  return debatesOf(deliberation)
    .at(-1)
    ?.seats.find(({ completion }) => completion)?.prompt;
}

export function recordForSeat(run: Run, turn: Turn): DeliberationView {
  const { round, proposal_order } = turn.seat;
  const { deliberation } = round;
  const sign = signerFor(turn);
  const ballots = deliberation.rounds.flatMap((sitting) =>
    ballotOf(sitting, sign).map((ballot) =>
      sitting === round ? { ...ballot, proposal_ids: proposal_order, votes: votesOf([turn], sign) } : ballot,
    ),
  );
  const { proposals, decisions } = seatViewOf(turn);
  return { deliberation_id: deliberation.id, run_id: run.id, proposals, ballots, decisions };
}

/** For those who audit: real names, and what completed seats have said in rounds that are still sealed. */
export function fullRecord(run: Run, deliberation: Deliberation): DeliberationView {
  const sign: Signer = ({ agent, label }) => ({ author: agent.agent_id, label });
  const sealed = deliberation.rounds.filter(({ closed }) => !closed).flatMap(completedTurns);
  const { byId } = new Proposals([...deliberation.said, ...sealed.flatMap(({ said }) => said)], sign);
  return {
    deliberation_id: deliberation.id,
    run_id: run.id,
    proposals: [...byId.values()],
    ballots: deliberation.rounds.flatMap((round) => ballotOf(round, sign)),
    decisions: decisionsOf(deliberation, sign),
    prompt: deliberation.rounds[0]?.seats[0]?.prompt,
    members: deliberation.members.map(({ agent, label }) => ({ label, ...agent })),
  };
}

/** A step's output may reach any later seat, so it names authors only if no node of the deliberation hides them. */
export function councilOutput(run: Run, round: Round, decision?: RunEventOf<'DecisionMade'>): JsonObject {
  const { deliberation, node } = round;
  const hidesAuthors = [...run.harness.nodes.values()].some(
    (other) => isCouncilNode(other) && other.deliberation === node.deliberation && other.anonymous,
  );
  const sign: Signer = ({ agent, label }) => ({ author: hidesAuthors ? label : agent.agent_id });
  if (!decision) return { proposals: new Proposals(deliberation.said, sign).standing };

  const { byId } = new Proposals(deliberation.said.slice(0, round.heard), sign);
  const winner = byId.get(decision.winner_id ?? '') ?? null;
  const grounds: JsonObject =
    node.type === 'vote' ? { tally: decision.tally } : { rationale: rulingOf(round, sign).rationale };
  return { winner, ...grounds, decision_id: decision.decision_id };
}

/** A tally for those who never saw the ballot, and so cannot tell its ids apart. Highest first. */
export function standingsOf({ deliberation, heard }: Round, tally: Record<string, number>): JsonObject[] {
  const { standing } = new Proposals(deliberation.said.slice(0, heard), ({ label }) => ({ author: label }));
  return standing
    .map(({ proposal_id, title, summary }) => ({
      proposal_id,
      title,
      summary,
      count: tally[proposal_id] ?? 0,
    }))
    .sort((a, b) => b.count - a.count || (a.proposal_id < b.proposal_id ? -1 : 1));
}

function votesOf(turns: Turn[], sign: Signer): VoteView[] {
  return turns.flatMap(({ vote, member }) => {
    if (!vote) return [];
    const { choices, rationale } = vote;
    return [{ voter: sign(member).author, choices, abstain: choices.length === 0, rationale }];
  });
}

function ballotOf(round: Round, sign: Signer): BallotView[] {
  const { node, step, closed, proposal_ids } = round;
  if (node.type !== 'vote') return [];
  const status = closed ? 'closed' : step.status === 'running' ? 'open' : 'cancelled';
  const votes = closed ? votesOf(completedTurns(round), sign) : [];
  return [
    { node: node.key, rule: node.rule, status, seats: node.seats, quorum: node.quorum, proposal_ids, votes },
  ];
}

function rulingOf(round: Round, sign: Signer): Pick<DecisionView, 'judge' | 'rationale'> {
  const [turn] = completedTurns(round);
  if (!turn?.ruling) return { judge: null, rationale: null };
  return { judge: sign(turn.member).author, rationale: turn.ruling.rationale };
}

function decisionsOf({ rounds }: Deliberation, sign: Signer): DecisionView[] {
  return rounds.flatMap((round) => {
    if (!round.decision) return [];
    const { decision_id, node, rule, outcome, winner_id, tally, dissenting_seats, at_ms } = round.decision;
    const turns = completedTurns(round);
    const dissenters = turns.filter(({ seat }) => dissenting_seats.includes(seat.number));
    return {
      decision_id,
      node,
      rule,
      outcome,
      proposal_id: winner_id,
      tally,
      ...rulingOf(round, sign),
      rationales: votesOf(turns, sign).flatMap(({ voter, rationale }) =>
        rationale ? { voter, rationale } : [],
      ),
      dissent: votesOf(dissenters, sign),
      decided_at: isoTime(at_ms),
    };
  });
}
