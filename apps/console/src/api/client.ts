import { SynodClient } from '@synod/client';
import { currentToken } from './credentials.ts';
import { type Answer, type Args, type OperationKey, operationNames } from './operations.ts';
import { withRenewal } from './renewal.ts';

export function client(): SynodClient {
  return new SynodClient({ url: location.origin, token: currentToken() });
}

export function call<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  signal?: AbortSignal,
): Promise<Answer<Key>> {
  return withRenewal(() => client().call(operationNames[key], args as object, { signal })) as Promise<
    Answer<Key>
  >;
}
