import {
  type Concurrency,
  type Failure,
  limitExceeded,
  limits,
  Refusal,
  type RunEvent,
  type RunEventOf,
  type WaitingOn,
} from '@synod/contracts';
import { ExpressionError, type Harness, type Scope } from '@synod/harness';
import { requestEffect, withdrawEffect } from '../effects/state.ts';
import type { Request, Standing } from '../slots/rules.ts';
import type { Run } from './state.ts';

export const ASK_FOR_SLOT = 'ask_for_slot';
export const RETURN_SLOT = 'return_slot';

/** Such a run is `queued`, and does not move. */
export function lacksSlot({ created, phase, slot }: Run): boolean {
  return created.concurrency !== undefined && phase === 'active' && slot.status !== 'held';
}

/** A run asks whenever it becomes active, and gives back however it ends. */
export function followSlot(run: Run): RunEvent[] {
  const { turn, status } = run.slot;
  if (run.phase === 'active') {
    if (status !== 'none' || !run.created.concurrency) return [];
    return [
      { type: 'SlotRequested' },
      requestEffect(askingId(turn + 1), ASK_FOR_SLOT, { args: { turn: turn + 1 } }),
    ];
  }
  if (status === 'none') return [];
  return [
    { type: 'SlotReturned' },
    ...withdrawEffect(run.effects.get(askingId(turn))),
    requestEffect(`${RETURN_SLOT}_${turn}`, RETURN_SLOT, { args: { turn } }),
  ];
}

export function askingId(turn: number): string {
  return `${ASK_FOR_SLOT}_${turn}`;
}

/**
 * `join` and `refuse` have been applied before a caller's run exists. A child exists in any case, and is its own run:
 * it fails where others are refused, and queues where they join. A retried run only queues.
 */
export function requestOf({ id, created }: Run, turn: number): Request {
  const { limit = 1, when_full = 'queue' } = created.concurrency ?? {};
  const { ancestors = [] } = created;
  const applies = turn === 1 && (when_full === 'replace' || (when_full === 'refuse' && ancestors.length > 0));
  return { run_id: id, turn, limit, ancestors, when_full: applies ? when_full : 'queue' };
}

/** Whether the run still waits for, or holds, the slot of this turn. */
export function wantsSlot({ slot }: Run, turn: number): boolean {
  return slot.turn === turn && slot.status !== 'none';
}

export function takeSlot(run: Run, turn: number): RunEvent[] {
  return wantsSlot(run, turn) && run.slot.status === 'asked' ? [{ type: 'SlotTaken' }] : [];
}

export function failureFor({ created }: Run, standing: Extract<Standing, 'full' | 'deadlock'>): Failure {
  const { key = '', limit = 1 } = created.concurrency ?? {};
  const slots = `Every slot of the concurrency key ${JSON.stringify(key)}`;
  return standing === 'full'
    ? { code: 'concurrency.full', message: `${slots} is taken.`, details: { key, limit } }
    : {
        code: 'concurrency.deadlock',
        message: `${slots} is held by a run that waits for a descendant, and one of those is this run's ancestor.`,
        details: { key, limit },
      };
}

export function slotWaits(run: Run): WaitingOn[] {
  if (!lacksSlot(run)) return [];
  const { key, limit } = run.created.concurrency ?? {};
  return [
    {
      reason: 'concurrency',
      message: `The run waits for its turn: at most ${limit} with the concurrency key ${JSON.stringify(key)} may go on at once.`,
    },
  ];
}

export function evolveSlot(
  { slot }: Run,
  { type }: RunEventOf<'SlotRequested' | 'SlotTaken' | 'SlotReturned'>,
): void {
  if (type === 'SlotRequested') slot.turn++;
  slot.status = ({ SlotRequested: 'asked', SlotTaken: 'held', SlotReturned: 'none' } as const)[type];
}

/** A harness's concurrency as it holds for one run. */
export function concurrencyOf({ concurrency }: Harness, scope: Scope): Concurrency | undefined {
  if (!concurrency) return undefined;
  try {
    const key = concurrency.key.render(scope);
    if (key.length > limits.concurrency_key_chars.max)
      throw limitExceeded('concurrency_key_chars', "The run's concurrency key");
    return { ...concurrency, key };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal(
      'input.invalid',
      `The harness's concurrency key cannot be made from this input. ${error.message}`,
      `Give what ${concurrency.key.source} reads.`,
    );
  }
}
