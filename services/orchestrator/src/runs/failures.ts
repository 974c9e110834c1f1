import { type Failure, type LimitName, limitExceeded } from '@synod/contracts';
import type { SchemaViolation } from '@synod/harness';
import type { Run } from './state.ts';

const SPELLED_OUT = 5;

/** A limit that is met while a run moves, when there is no caller to refuse. */
export function limitFailure(limit: LimitName, subject: string): Failure {
  const { message, details } = limitExceeded(limit, subject);
  return { code: 'limit.exceeded', message, details };
}

/** The first few violations as a sentence. An error's details hold them all. */
export function describeViolations(violations: SchemaViolation[]): string {
  const shown = violations.slice(0, SPELLED_OUT).map(({ path, message }) => `${path} ${message}`.trim());
  const more = violations.length - shown.length;
  return `${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}.`;
}

/** A rejection fails a run by itself, or by way of a failing end or a loop's last pass. */
export function wasRejected({ unrouted }: Run): boolean {
  if (!unrouted) return false;
  const causes = unrouted.behaviour.endsRun || unrouted.behaviour.onlySteers ? unrouted.sources : [unrouted];
  return causes.some(({ approval }) => approval?.view.status === 'rejected');
}
