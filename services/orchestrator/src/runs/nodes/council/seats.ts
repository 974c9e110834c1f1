import {
  type Agent,
  isSameAgent,
  type JsonObject,
  Refusal,
  type Requirements,
  type SeatName,
} from '@synod/contracts';
import { leaseOf } from '../../lookup.ts';
import type { Lease, Run, WorkItem } from '../../state.ts';
import { checkCurrent, currentLease } from '../../work/lease-token.ts';
import { inSightOf } from './sight.ts';
import type { CouncilNode, Turn } from './state.ts';

/** Those who hold or have completed a seat of this item's round. */
function seatedWith({ seat }: WorkItem): Agent[] {
  const taken = seat?.round.seats.filter(({ status }) => status === 'leased' || status === 'completed') ?? [];
  return taken.map((item) => leaseOf(item).agent);
}

export function isSeated(claimer: Agent, item: WorkItem): boolean {
  return seatedWith(item).some((agent) => isSameAgent(agent, claimer, item.requirements.distinct_by));
}

/** What an item asks of a claimer right now. */
export function needsOf(item: WorkItem): Requirements {
  const { requirements } = item;
  return item.seat
    ? { ...requirements, excluded: [...requirements.excluded, ...seatedWith(item)] }
    : requirements;
}

export function notSeated(message: string): Refusal {
  return new Refusal(
    'council.not_seated',
    message,
    "Claim a council's work item with work.claim, and pass its lease_token. Its context.next_action says what the seat may do.",
  );
}

export function turnOf({ turn }: Lease): Turn {
  if (!turn) throw notSeated('This lease is not for a seat of a council.');
  return turn;
}

/** The caller's lease that a call names, in any of the three ways. `type` is the seat that the call needs. */
export function findSeat(
  run: Run,
  principal: string,
  name: SeatName,
  type: CouncilNode['type'] | undefined,
  nowMs: number,
): Lease {
  const { lease_token, work_item_id } = name;
  const own =
    lease_token === undefined
      ? [...run.leased].map(leaseOf).filter(({ agent }) => agent.principal === principal)
      : [currentLease(run, { lease_token, work_item_id }, nowMs)];
  const [lease, ...others] = own.filter((candidate) => isNamed(run, candidate, name, type));
  const otherSeat = lease ? undefined : own.find((candidate) => isNamed(run, candidate, name, undefined));
  if (otherSeat) {
    throw new Refusal(
      'council.not_seated',
      `This call needs a ${type} seat, and yours is a ${otherSeat.item.kind} seat.`,
      'You still hold the lease. Its context.next_action says what the seat may do.',
    );
  }
  if (!lease) throw notSeated(`You hold no ${type ? `${type} ` : ''}seat that matches this call.`);
  if (others.length > 0) {
    throw new Refusal(
      'council.seat_ambiguous',
      `You hold ${others.length + 1} seats that match this call.`,
      'Name the seat by its lease_token.',
    );
  }
  return checkCurrent(lease, nowMs);
}

function isNamed(run: Run, { turn, item, agent }: Lease, name: SeatName, type: string | undefined): boolean {
  if (!turn) return false;
  const { deliberation, node } = turn.seat.round;
  const pairs = [
    [type, node.type],
    [name.run_id, run.id],
    [name.work_item_id, item.id],
    [name.deliberation_id, deliberation.id],
    [name.author_agent_id, agent.agent_id],
    [name.role_key, node.role.key],
  ];
  return pairs.every(([asked, actual]) => asked === undefined || asked === actual);
}

/** Refuses to complete a seat that has not done its part. */
export function checkTurnDone(turn: Turn, output: JsonObject): void {
  const { type } = turn.seat.round.node;
  if (type === 'debate' && output.pass !== true && inSightOf(turn).standing.length === 0) {
    throw new Refusal(
      'proposal.missing',
      'There is no proposal yet, and you have made none.',
      'You still hold the lease. Call council.submit_proposal first, or complete with the output {"pass": true}.',
    );
  }
  if (type === 'vote' && !turn.vote) {
    throw new Refusal(
      'vote.missing',
      'You have not voted.',
      'You still hold the lease. Call council.cast_vote first, with choices or with abstain.',
    );
  }
  if (type === 'judge' && !turn.ruling) {
    throw new Refusal(
      'decision.missing',
      'You have not recorded a decision.',
      'You still hold the lease. Call council.record_decision first.',
    );
  }
}
