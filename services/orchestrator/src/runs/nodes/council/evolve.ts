import { type Agent, type CouncilEvent, isSameAgent, jsonBytes, type RunEventOf } from '@synod/contracts';
import { type EventOrigin, sha256 } from '@synod/eventing';
import { itemOf, leaseOf, stepOf } from '../../lookup.ts';
import type { Run, Step } from '../../state.ts';
import { turnOf } from './seats.ts';
import {
  type CouncilNode,
  completedTurns,
  type Deliberation,
  type Member,
  type Round,
  type Seat,
  type Turn,
} from './state.ts';

const LABEL_DIGITS = 4;

export function evolveCouncil(run: Run, event: CouncilEvent, { at_ms }: EventOrigin): void {
  switch (event.type) {
    case 'RoundOpened':
      open(run, event);
      break;
    case 'RoundResumed': {
      const step = stepOf(run, event.step_id);
      Object.assign(roundOf(step), { step, deadline_at_ms: event.deadline_at_ms });
      break;
    }
    case 'RoundClosed':
      close(roundOf(stepOf(run, event.step_id)));
      break;
    case 'DecisionMade':
      roundOf(stepOf(run, event.step_id)).decision = { ...event, at_ms };
      break;
    default:
      addToTurn(run, event);
  }
}

export function roundOf(step: Step): Round {
  if (!step.round) throw new Error(`${step.id} has no round.`);
  return step.round;
}

function open(run: Run, event: RunEventOf<'RoundOpened'>): void {
  const step = stepOf(run, event.step_id);
  const node = step.node as CouncilNode;
  const deliberation: Deliberation = run.deliberations.get(node.deliberation) ?? {
    id: event.deliberation_id,
    said: [],
    said_bytes: 0,
    members: [],
    rounds: [],
  };
  step.round = {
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
  deliberation.rounds.push(step.round);
  run.deliberations.set(node.deliberation, deliberation);
  if (node.type === 'debate') run.debate_rounds += 1;
}

function close(round: Round): void {
  round.closed = true;
  for (const { said, said_bytes } of completedTurns(round)) {
    round.deliberation.said.push(...said);
    round.deliberation.said_bytes += said_bytes;
  }
}

function addToTurn(run: Run, event: Extract<CouncilEvent, { attempt: number }>): void {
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

export function newTurn(seat: Seat, agent: Agent, tokenHash: string): Turn {
  const { deliberation, node } = seat.round;
  const known = deliberation.members.find((member) =>
    isSameAgent(member.agent, agent, node.role.distinct_by),
  );
  return { seat, member: known ?? join(deliberation, agent, tokenHash), said: [], said_bytes: 0 };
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
