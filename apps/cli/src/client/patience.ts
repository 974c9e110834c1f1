import { isOutage } from '@synod/client';

export const NOT_ANSWERING = 'Synod is not answering. Still trying.';

/** Undefined while Synod is away, for a command that follows something through a restart. */
export function unlessAway<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error: unknown) => (isOutage(error) ? undefined : Promise.reject(error)));
}

/** Between long polls, which a server may be set to answer at once. */
export const POLL_GAP_MS = 200;
