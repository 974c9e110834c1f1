import {
  type Agent,
  isSameAgent,
  isSeatEvent,
  jsonBytes,
  type RunEvent,
  type RunEventOf,
  type SeatEvent,
} from '@synod/contracts';
import { type EventOrigin, sha256 } from '@synod/eventing';
import { itemOf, leaseOf } from '../../lookup.ts';
import type { Lease, Run, Step, WorkItem } from '../../state.ts';
import { turnOf } from './seats.ts';
import {
  type CouncilNode,
  completedTurns,
  type Deliberation,
  deliberationFor,
  type Member,
  type Round,
  type Seat,
  seatIn,
} from './state.ts';

const LABEL_DIGITS = 4;

export function evolveCouncil(run: Run, step: Step<Round>, event: RunEvent, { at_ms }: EventOrigin): void {
  if (event.type === 'RoundOpened') open(run, step, event);
  const round = step.own;
  if (!round) throw new Error(`${step.id} has no round.`);
  if (event.type === 'RoundResumed') Object.assign(round, { step, deadline_at_ms: event.deadline_at_ms });
  else if (event.type === 'RoundClosed') close(round);
  else if (event.type === 'DecisionMade') round.decision = { ...event, at_ms };
  else if (event.type === 'WorkItemOpened' && event.seat)
    addSeat(itemOf(run, event.work_item_id), { ...event.seat, round });
  else if (event.type === 'LeaseGranted') addTurn(leaseOf(itemOf(run, event.work_item_id)));
  else if (isSeatEvent(event)) addToTurn(run, event);
}

function open(run: Run, step: Step<Round>, event: RunEventOf<'RoundOpened'>): void {
  const node = step.node as CouncilNode;
  const deliberation: Deliberation = deliberationFor(run, node) ?? {
    id: event.deliberation_id,
    said: [],
    said_bytes: 0,
    members: [],
    rounds: [],
    seats: new Map(),
    turns: new Map(),
  };
  step.own = {
    deliberation,
    node,
    step,
    number: event.round,
    heard: deliberation.said.length,
    heard_bytes: deliberation.said_bytes,
    proposal_ids: event.proposal_ids,
    seats: [],
    deadline_at_ms: event.deadline_at_ms,
    closed: false,
  };
  deliberation.rounds.push(step.own);
  if (node.type === 'debate') run.debate_rounds += 1;
}

function close(round: Round): void {
  round.closed = true;
  for (const { said, said_bytes } of completedTurns(round)) {
    round.deliberation.said.push(...said);
    round.deliberation.said_bytes += said_bytes;
  }
}

function addToTurn(run: Run, event: SeatEvent): void {
  const turn = turnOf(leaseOf(itemOf(run, event.work_item_id)));
  const bytes = jsonBytes(event);
  run.data_bytes += bytes;
  if (event.type === 'VoteCast') turn.vote = event;
  else if (event.type === 'RulingRecorded') turn.ruling = event;
  else {
    turn.said.push({ event, author: turn.member });
    turn.said_bytes += bytes;
  }
}

function addSeat(item: WorkItem, seat: Seat): void {
  seat.round.seats[seat.number - 1] = item;
  seat.round.deliberation.seats.set(item, seat);
}

function addTurn(lease: Lease): void {
  const { agent, item, token_hash } = lease;
  const seat = seatIn(item);
  if (!seat) throw new Error(`${item.id} is no seat.`);
  const { deliberation, node } = seat.round;
  const known = deliberation.members.find((member) =>
    isSameAgent(member.agent, agent, node.role.distinct_by),
  );
  const member = known ?? join(deliberation, agent, token_hash);
  deliberation.turns.set(lease, { seat, member, said: [], said_bytes: 0 });
}

/** A label comes from its agent's first lease token, so neither a name nor the order of arrival predicts it. */
function join({ members }: Deliberation, agent: Agent, tokenHash: string): Member {
  const digits = sha256(tokenHash);
  let label = `member-${digits.slice(0, LABEL_DIGITS)}`;
  for (const digit of digits.slice(LABEL_DIGITS)) {
    if (members.every((member) => member.label !== label)) break;
    label += digit;
  }
  const member = { agent, label };
  members.push(member);
  return member;
}
