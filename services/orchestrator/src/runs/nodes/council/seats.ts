import { type Agent, Refusal, type SeatName } from '@synod/contracts';
import { leaseOf } from '../../lookup.ts';
import type { Lease, Run, WorkItem } from '../../state.ts';
import { checkCurrent, currentLease } from '../../work/lease-token.ts';
import { type CouncilNode, seatIn, type Turn, turnIn } from './state.ts';

/** Those who hold or have completed a seat of this item's round. */
export function seatedWith(item: WorkItem): Agent[] {
  const taken =
    seatIn(item)?.round.seats.filter(({ status }) => status === 'leased' || status === 'completed') ?? [];
  return taken.map((other) => leaseOf(other).agent);
}

export function notSeated(message: string): Refusal {
  return new Refusal(
    'council.not_seated',
    message,
    "Claim a council's work item with work.claim, and pass its lease_token. Its context.next_action says what the seat may do.",
  );
}

export function turnOf(lease: Lease): Turn {
  const turn = turnIn(lease);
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

function isNamed(run: Run, lease: Lease, name: SeatName, type: string | undefined): boolean {
  const { item, agent } = lease;
  const turn = turnIn(lease);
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
