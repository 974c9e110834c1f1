import { type Failure, type LimitName, limitExceeded } from '@synod/contracts';

/** A limit that is met while a run moves, when there is no caller to refuse. */
export function limitFailure(limit: LimitName, subject: string): Failure {
  const { message, details } = limitExceeded(limit, subject);
  return { code: 'limit.exceeded', message, details };
}
