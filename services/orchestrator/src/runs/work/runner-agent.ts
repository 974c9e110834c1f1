import { type Claimer, isExcluded } from '@synod/contracts';
import type { WorkItem } from '../state.ts';
import { needsOf } from './items.ts';

/**
 * Whom a claimer would be on an item. A runner is as many agents as it needs: it takes the lowest number that
 * is free, so that in each round of a council it is the same authors again.
 */
export function actingAs(claimer: Claimer, item: WorkItem): Claimer {
  if (!claimer.runner) return claimer;
  const needs = needsOf(item);
  const numbered = (seat: number): Claimer => ({
    ...claimer,
    agent_id: `${claimer.runner?.name}/${needs.role}/${seat}`,
  });
  let seat = 1;
  while (needs.distinct_by === 'agent' && isExcluded(numbered(seat), needs)) seat++;
  return numbered(seat);
}
