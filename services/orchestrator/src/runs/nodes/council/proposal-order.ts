import { sha256 } from '@synod/eventing';

/**
 * The order in which a seat reads the proposals. Seats take turns of one shuffled list, so that every
 * proposal comes first equally often; once the turns are used up, the list is shuffled anew.
 */
export function proposalOrder(proposalIds: string[], stepId: string, round: number, seat: number): string[] {
  const turn = (seat - 1) % proposalIds.length;
  const cycle = Math.floor((seat - 1) / proposalIds.length);
  const shuffled = proposalIds
    .map((id) => ({ id, lot: sha256(`${stepId}/${round}/${Math.floor(cycle / 2)}/${id}`) }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1))
    .map(({ id }) => id);
  if (cycle % 2 === 1) shuffled.reverse();
  return [...shuffled.slice(turn), ...shuffled.slice(0, turn)];
}
