import {
  abridged,
  isoTime,
  type JsonObject,
  jsonBytes,
  limitExceeded,
  limits,
  millisecondsOf,
  Refusal,
  type RunEvent,
  type RunEventOf,
  TIME_FORM,
  type WaitingOn,
} from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import { costSoFar, ExpressionError, type NodeOf, suggest } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { describeViolations } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { completeStep, refOf } from '../steps/closing.ts';
import { hasStepEffect, requestStepEffect, TIMER } from '../steps/effects.ts';
import { evaluate } from '../steps/expressions.ts';

type Node = NodeOf<'wait'>;
type Wait = RunEventOf<'WaitStarted'>;

export function wait(node: Node): Behaviour<Wait> {
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    evolve(run, step, event) {
      if (event.type === 'WaitStarted') step.own = event;
      if (event.type === 'SignalUsed')
        run.signals.splice(
          run.signals.findIndex(({ name }) => name === event.signal),
          1,
        );
    },
    // A timer's time goes on passing while its run is failed. No signal can be sent then, so that wait starts afresh.
    keptOnRetry: ({ own }) => (node.signal ? undefined : own),
    waitingOn: ({ own }) => (own ? [describe(own)] : []),
    stopsClock: () => true,
    onlySteers: !node.signal,
    showsSources: true,
    unrouted: { expired: { code: 'wait.expired', what: 'got no signal in time' } },
  };
}

function advance(run: Run, step: Step<Wait>, node: Node, nowMs: number): RunEvent[] {
  const { own } = step;
  if (own?.step_id !== step.id) {
    const until_ms = own?.until_ms ?? endOfWait(run, step, node, nowMs);
    const timer = until_ms === null ? [] : [requestStepEffect(step, TIMER, until_ms)];
    return [{ type: 'WaitStarted', ...refOf(step), until_ms, signal: node.signal?.name }, ...timer];
  }
  const { until_ms } = own;
  const signal = run.signals.find(({ name }) => name === own.signal);
  // A timer may fire late, so whether a signal was in time is told by when it came.
  if (signal && (until_ms === null || signal.at_ms < until_ms)) {
    const { name, payload, sent_by } = signal;
    return [
      { type: 'SignalUsed', ...refOf(step), signal: name },
      ...completeStep(step, 'done', { payload, sent_by }),
    ];
  }
  const isOver = until_ms !== null && (nowMs >= until_ms || !hasStepEffect(run, step, TIMER));
  return isOver ? completeStep(step, node.signal ? 'expired' : 'done') : [];
}

function endOfWait(run: Run, step: Step, { duration_sec, until }: Node, nowMs: number): number | null {
  if (!until) return duration_sec === undefined ? null : nowMs + Math.ceil(duration_sec * 1000);
  const time = evaluate(run, step, until);
  const atMs = millisecondsOf(time);
  if (atMs !== undefined) return atMs;
  throw new ExpressionError(
    `The expression ${until.source} gave ${abridged(JSON.stringify(time))}, which is not ${TIME_FORM}.`,
  );
}

function describe({ node, signal, until_ms }: Wait): WaitingOn {
  const until = until_ms === null ? '' : ` until ${isoTime(until_ms)}`;
  return signal === undefined
    ? { reason: 'timer', message: `"${node}" waits${until}.` }
    : { reason: 'signal', message: `"${node}" waits${until} for the signal "${signal}".`, signal };
}

export function sendSignal(run: Run, signal: string, payload: JsonObject): RunEvent[] {
  checkSignal(run, signal, payload);
  if (run.phase !== 'held' && run.phase !== 'active') {
    const hint = run.phase === 'failed' ? 'Retry it first.' : 'It waits for nothing any more.';
    throw new Refusal('state.conflict', `The run is ${run.status}.`, hint);
  }
  // However many others are kept, the signal that the run needs to go on gets through.
  const isAwaited = [...run.running].some(({ node }) => node.type === 'wait' && node.signal?.name === signal);
  if (!isAwaited && run.signals.length >= limits.kept_signals.max)
    throw limitExceeded('kept_signals', 'The number of signals that the run has not used yet');
  return [{ type: 'SignalReceived', signal, payload }];
}

/** What each node that waits for the name asks of it. It refuses a name that none waits for. */
export function signalsNamed(
  harness: Run['harness'],
  signal: string,
): NonNullable<NodeOf<'wait'>['signal']>[] {
  const known = [...harness.nodes.values()].flatMap((node) => (node.type === 'wait' && node.signal) || []);
  const named = known.filter(({ name }) => name === signal);
  if (named.length === 0) {
    const hint =
      known.length > 0
        ? suggest(signal, new Set(known.map(({ name }) => name)))
        : 'It has no wait for a signal.';
    throw new Refusal('signal.unknown', `The run's harness never waits for ${JSON.stringify(signal)}.`, hint);
  }
  return named;
}

/** Any node that waits for the name may take the signal, so its payload must suit them all. */
function checkSignal({ harness }: Run, signal: string, payload: JsonObject): void {
  const named = signalsNamed(harness, signal);
  const costBefore = costSoFar();
  for (const { schema } of named) {
    if (costSoFar() - costBefore > limits.expression_cost.max)
      throw limitExceeded('schema_cost', 'Checking the payload');
    const errors = schema?.check(payload) ?? [];
    if (errors.length === 0) continue;
    const message = `The payload does not match the signal's schema: ${describeViolations(errors)}`;
    throw new Refusal(
      'input.schema_violation',
      message,
      'Correct it. harness.get_version shows the schema.',
      { errors },
    );
  }
}

export function keepSignal(
  run: Run,
  { signal, payload }: RunEventOf<'SignalReceived'>,
  { actor, at_ms }: EventOrigin,
): void {
  run.signals.push({ name: signal, payload, sent_by: actor.principal, at_ms });
  run.data_bytes += jsonBytes(payload);
}
