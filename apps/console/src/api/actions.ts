import { type HarnessProblem, isRefusal, randomHex } from '@synod/contracts';
import { useId, useRef, useState } from 'react';
import { useMayCall } from './caller.tsx';
import { call } from './client.ts';
import { onCredentialsChange } from './credentials.ts';
import { keep, recall } from './kept.ts';
import { type Answer, type Args, declarations, type OperationKey } from './operations.ts';
import { queries } from './queries.ts';
import { dismiss, type Report, report, reports } from './reports.ts';
import { useStore } from './store.ts';

/** An answer that takes longer than this is said to be awaited. */
const SLOW_MS = 2000;
/** The longest that a button stays off while its page is read again. */
const REREAD_MS = 1000;

/** What buttons, forms and notices need of an action, whichever operation it calls. */
export interface ActionState {
  id: string;
  operation: OperationKey;
  /** The person has a role that it needs. */
  isOffered: boolean;
  isPending: boolean;
  refusal: Report | undefined;
}

export interface Action<Key extends OperationKey> extends ActionState {
  /** Resolves to whether it was done, and never rejects. While one is on its way, another is not sent. */
  send(args: Args<Key>): Promise<boolean>;
}

/** The change may have been made all the same. */
export function isInDoubt(error: unknown): boolean {
  return !isRefusal(error) || isRefusal(error, 'unavailable', 'internal');
}

/** An intent keeps its idempotency key until it is known to be done, so sending it again does it once. */
async function callOnce<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  intent: string,
): Promise<Answer<Key>> {
  if (!declarations[key].takesIdempotencyKey) return call(key, args);
  const earlier = recall<string>(intent);
  const idempotency_key = earlier ?? randomHex(16);
  keep(intent, idempotency_key);
  try {
    const answer = await call(key, { idempotency_key, ...(args as object) } as Args<Key>);
    keep(intent, undefined);
    return answer;
  } catch (error) {
    if (!earlier && !isInDoubt(error)) keep(intent, undefined);
    throw error;
  }
}

/** A task's warnings, which are plain texts, are left to its page. */
function warningsIn(answer: object): string[] {
  const { warning, warnings = [] } = answer as { warning?: string; warnings?: (HarnessProblem | string)[] };
  return warning ? [warning] : warnings.flatMap((each) => (typeof each === 'string' ? [] : each.message));
}

/**
 * The one way to change something. `what` completes "Could not …". `onDone` is that of the render in which
 * the change was sent. Afterwards, whatever is on the page is read again.
 */
export function useAction<Key extends OperationKey>(
  key: Key,
  what: string,
  onDone?: (answer: Answer<Key>) => void,
): Action<Key> {
  const id = useId();
  const isSending = useRef(false);
  const [isPending, setPending] = useState(false);
  const refusal = useStore(reports).find(({ sender, error }) => sender === id && error);

  async function deliver(args: Args<Key>): Promise<boolean> {
    const intent = `${key} ${JSON.stringify(args)}`;
    const page = {
      title: document.title.replace(/ · Synod$/, ''),
      href: location.pathname + location.search,
    };
    let isSamePerson = true;
    const stopWatching = onCredentialsChange(() => (isSamePerson = false));
    const tell = (error: Error | null, warnings?: string[]): unknown =>
      isSamePerson && report({ intent, sender: id, what, error, warnings, page });
    const slow = setTimeout(() => tell(null), SLOW_MS);
    dismiss(intent);
    for (const earlier of reports.get()) if (earlier.sender === id) dismiss(earlier.intent);
    try {
      const answer = await callOnce(key, args, intent);
      dismiss(intent);
      const warnings = warningsIn(answer);
      if (warnings.length > 0) tell(null, warnings);
      if (isSamePerson) onDone?.(answer);
      return true;
    } catch (error) {
      tell(error as Error);
      return false;
    } finally {
      clearTimeout(slow);
      stopWatching();
    }
  }

  async function send(args: Args<Key>): Promise<boolean> {
    if (isSending.current) return false;
    isSending.current = true;
    setPending(true);
    const isDone = await deliver(args);
    const reread = queries.invalidateQueries();
    // Until the page shows what has changed, its buttons would act on what is no longer so.
    const settled = isDone && Promise.race([reread, new Promise((end) => setTimeout(end, REREAD_MS))]);
    void Promise.resolve(settled).then(() => {
      isSending.current = false;
      setPending(false);
    });
    return isDone;
  }

  return { id, operation: key, isOffered: useMayCall()(key), isPending, refusal, send };
}
