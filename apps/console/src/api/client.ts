import { SynodClient } from '@synod/client';
import { unavailable } from '@synod/contracts';
import { currentToken } from './credentials.ts';
import { type Answer, type Args, declarations, type OperationKey } from './operations.ts';
import { withRenewal } from './sign-on.ts';

/** How long an answer may take, beyond the wait that the call itself asks for. */
const PATIENCE_MS = 20_000;

export function client(token = currentToken()): SynodClient {
  return new SynodClient({ url: location.origin, token });
}

export async function call<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  abandoned?: AbortSignal,
): Promise<Answer<Key>> {
  const late = new AbortController();
  const limitMs = PATIENCE_MS + ((args as { wait_ms?: number }).wait_ms ?? declarations[key].waitsMs ?? 0);
  const timer = setTimeout(() => late.abort(unavailable('Synod did not answer in time.')), limitMs);
  const signal = abandoned ? AbortSignal.any([abandoned, late.signal]) : late.signal;
  try {
    const answer = await withRenewal(() => client().call(declarations[key].name, args as object, { signal }));
    return answer as Answer<Key>;
  } finally {
    clearTimeout(timer);
  }
}

/** An artifact's bytes. There is no telling how long a large one takes, so this has no limit of time. */
export async function download(id: string, signal?: AbortSignal): Promise<Blob> {
  return new Response(await withRenewal(() => client().download(id, { signal }))).blob();
}
