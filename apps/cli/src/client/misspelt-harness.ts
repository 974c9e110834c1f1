import type { SynodClient } from '@synod/client';
import { didYouMean, isRefusal, listHarnesses, Refusal } from '@synod/contracts';
import { LARGEST_PAGE } from './listing.ts';

/**
 * Offers the nearest key when a call names a harness that is not there. The service that refuses finds a harness
 * by its key alone, and knows of no others. A caller that may not list them gets the refusal as it came.
 */
export async function withNearestHarness(
  error: unknown,
  { harness_id }: { harness_id?: unknown },
  client: SynodClient,
  signal: AbortSignal,
): Promise<unknown> {
  if (!isRefusal(error, 'not_found') || typeof harness_id !== 'string') return error;
  const listed = await client
    .call(listHarnesses, { include_archived: true, limit: LARGEST_PAGE }, { signal })
    .catch(() => undefined);
  const keys = listed?.harnesses.map(({ key }) => key) ?? [];
  if (keys.includes(harness_id)) return error;
  return new Refusal(error.code, error.message, didYouMean(harness_id, keys) + error.hint, error.details);
}
