import type { Run } from '../state.ts';

/** A rejection fails a run by itself, or by way of a failing end or a loop's last pass. */
export function wasRejected({ unrouted }: Run): boolean {
  if (!unrouted) return false;
  const causes = unrouted.behaviour.endsRun || unrouted.behaviour.onlySteers ? unrouted.sources : [unrouted];
  return causes.some(({ approval }) => approval?.view.status === 'rejected');
}
