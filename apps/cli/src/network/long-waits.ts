import { DEFAULT_MAX_WAIT_MS, findOperation, type JsonObject } from '@synod/contracts';

/** `fetch` gives up after this long without headers, or without a byte of the body. */
const FETCH_PATIENCE_MS = 300_000;
/** How long Synod may take beyond a wait. After that, the connection is taken to have died without a sound. */
const ANSWER_TIMEOUT_MS = 60_000;

/** What `fetch` needs to outlast the wait of a call. Most calls need nothing, and are spared loading undici. */
export async function outlastingWait(operation: string, args: object): Promise<RequestInit> {
  const patienceMs = longestWaitMs(operation, args as JsonObject) + ANSWER_TIMEOUT_MS;
  if (patienceMs <= FETCH_PATIENCE_MS) return {};
  return (await import('./patient-fetch.ts')).withPatience(patienceMs);
}

/** The arguments are unchecked, and the operation may be one that only a newer server has. */
function longestWaitMs(operation: string, args: JsonObject): number {
  const askedMs = findOperation(operation)?.waitsMs?.(args) ?? args.wait_ms;
  return Math.min(Number(askedMs) || 0, DEFAULT_MAX_WAIT_MS);
}
