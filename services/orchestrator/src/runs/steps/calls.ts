import {
  type CallAction,
  type CallResult,
  type CallView,
  isoTime,
  type Json,
  type JsonObject,
  jsonBytes,
  limits,
  type RunEvent,
  type RunEventOf,
  type WaitingOn,
  withoutMiddle,
} from '@synod/contracts';
import { limitFailure } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { failStep, refOf } from './closing.ts';
import { hasStepEffect, requestStepEffect } from './effects.ts';

export const CALL = 'call_connector';

/** The retry policy's default is no wait at all, which would use every attempt on one hiccup. */
const LEAST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 24 * 3_600_000;
const SUMMARY_CHARS = 300;

interface Wish<Request> {
  connection: string;
  request: Request;
  /** A few words for people. */
  summary: string;
  timeout_sec: number;
  /** By default, one of its own. */
  idempotency_key?: string;
}

/** Hands a call to the connector. The step then returns `followCall`, until its behaviour's `afterCall` is asked. */
export function requestCall<Request extends JsonObject>(
  step: Step,
  action: CallAction<Request, unknown>,
  { summary, idempotency_key, ...wish }: Wish<Request>,
): RunEvent[] {
  if (jsonBytes(wish.request) > limits.payload_bytes.max)
    return failStep(step, limitFailure('payload_bytes', "The step's request"));
  return [
    {
      type: 'CallRequested',
      ...refOf(step),
      ...wish,
      action: action.name,
      summary: withoutMiddle(summary, SUMMARY_CHARS).replaceAll('\n', ''),
      idempotency_key: idempotency_key ?? (step.call ? `${step.id}_${step.call.tries}` : step.id),
    },
  ];
}

/** Nothing is sent for a step that has ended, nor while its run is paused. */
export function isCallWanted(run: Run, { status, call }: Step): boolean {
  return status === 'running' && call?.isOpen === true && !run.pause;
}

/** Keeps an effect due for the step's open call. */
export function followCall(run: Run, step: Step): RunEvent[] {
  if (!step.call || !isCallWanted(run, step) || hasStepEffect(run, step, CALL)) return [];
  const { retry_at_ms, requested } = step.call;
  return [requestStepEffect(step, CALL, retry_at_ms, { connection: requested.connection })];
}

/** What follows from the result of one try. */
export function afterTry(run: Run, step: Step, tried: CallResult<Json>, nowMs: number): RunEvent[] {
  const record = { type: 'CallTried', ...refOf(step) } as const;
  const whileRunning = (follows: () => RunEvent[]): RunEvent[] =>
    step.status === 'running' ? follows() : [];
  const answered = (answer: Json): RunEvent[] => step.behaviour.afterCall?.(run, step, answer) ?? [];
  const later = (delayMs: number): number => nowMs + Math.ceil(Math.min(delayMs, LONGEST_BACKOFF_MS));

  switch (tried.result) {
    case 'answered':
      return [{ ...record, result: 'answered' }, ...whileRunning(() => answered(tried.answer))];
    case 'refused':
      return [
        { ...record, result: 'failed', message: tried.failure.message },
        ...whileRunning(() => failStep(step, tried.failure)),
      ];
    case 'held':
      return whileRunning(() => [
        { ...record, result: 'held', message: tried.message, retry_at_ms: later(tried.retry_after_ms) },
      ]);
    case 'failed': {
      const { message, answer, retry_after_ms = 0 } = tried;
      const { max_attempts, backoff_sec } = run.harness.policies.retry;
      const attempts = (step.call?.attempts ?? 0) + 1;
      const failed = { ...record, result: 'failed', message } as const;
      if (attempts < max_attempts && step.status === 'running') {
        const backoffMs = backoff_sec && backoff_sec * 1000 * 2 ** (attempts - 1);
        return [{ ...failed, retry_at_ms: later(Math.max(backoffMs, retry_after_ms, LEAST_BACKOFF_MS)) }];
      }
      const { summary, connection } = step.call?.requested ?? {};
      const error = {
        code: 'http.failed',
        message: `${summary} through the connection "${connection}" failed at attempt ${attempts}, its last. ${message}`,
        details: { attempts },
      } as const;
      return [
        failed,
        ...whileRunning(() => (answer === undefined ? failStep(step, error) : answered(answer))),
      ];
    }
  }
}

export function evolveCall(run: Run, step: Step, event: RunEventOf<'CallRequested' | 'CallTried'>): void {
  const { call } = step;
  if (event.type === 'CallRequested') {
    step.call = { requested: event, isOpen: true, tries: call?.tries ?? 0, attempts: 0 };
    run.data_bytes += jsonBytes(event.request);
  } else if (call) {
    call.tries++;
    call.isOpen = event.retry_at_ms !== undefined;
    call.retry_at_ms = event.retry_at_ms;
    call.last_message = event.message;
    if (event.result !== 'held') call.attempts++;
    if (event.result === 'failed') call.last_error = event.message;
  }
}

export function callWaits({ node, call }: Step): WaitingOn[] {
  if (!call?.isOpen) return [];
  const { requested, retry_at_ms, last_message } = call;
  const through = `through the connection "${requested.connection}"`;
  if (retry_at_ms === undefined)
    return [{ reason: 'call', message: `"${node.key}" waits for its call ${requested.summary} ${through}.` }];
  const message = `"${node.key}" calls again ${through} from ${isoTime(retry_at_ms)}. ${last_message}`;
  return [{ reason: 'backoff', message }];
}

export function callViewOf({ call }: Step): { call?: CallView } {
  if (!call) return {};
  const { requested, attempts, last_error = null } = call;
  return { call: { connection: requested.connection, summary: requested.summary, attempts, last_error } };
}
