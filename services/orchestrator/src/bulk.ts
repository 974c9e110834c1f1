import { type ErrorBody, internalError, isRefusal } from '@synod/contracts';
import { refusalFor } from '@synod/eventing';
import type { Logger } from '@synod/telemetry';
import pLimit from 'p-limit';

/** Enough to share writes, and few enough that other calls get in between. */
const AT_ONCE = 16;

type Result<Done> = ({ ok: true } & Done) | { ok: false; error: ErrorBody };

/** Does a bulk call's work for each target by itself, so that one refusal stops no other. Results keep the order. */
export function forEachTarget<Target, Name extends object, Done extends object>(
  log: Logger,
  targets: Target[],
  nameOf: (target: Target) => Name,
  act: (target: Target) => Promise<Done>,
): Promise<(Name & Result<Done>)[]> {
  return pLimit(AT_ONCE).map(targets, async (target): Promise<Name & Result<Done>> => {
    try {
      return { ...nameOf(target), ok: true, ...(await act(target)) };
    } catch (error) {
      if (!isRefusal(error))
        log.error({ err: error, target: nameOf(target) }, 'A part of a bulk call failed');
      return {
        ...nameOf(target),
        ok: false,
        error: (isRefusal(error) ? refusalFor(undefined, error) : internalError()).toJSON(),
      };
    }
  });
}
