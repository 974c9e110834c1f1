import {
  argumentReader,
  type Call,
  type FiringFacts,
  type FiringView,
  firingRow,
  firingsView,
  firstChars,
  isoTime,
  isRefusal,
  type JsonObject,
  newKey,
  type Output,
  type Refusal,
  signalRun,
  startRun,
  type Trigger,
  type TriggerDefinition,
  triggerPrincipal,
} from '@synod/contracts';
import {
  type Author,
  authorOf,
  fromStore,
  type Idempotency,
  preparing,
  type StreamRef,
  streamKeyOf,
} from '@synod/eventing';
import { ExpressionError } from '@synod/harness';
import { beginTrace, contextOf, formatTraceparent, parseTraceparent } from '@synod/telemetry';
import { withdrawEffect } from '../effects/state.ts';
import type { Orchestrator } from '../orchestrator.ts';
import { signal } from '../runs/routes/runs.ts';
import { start } from '../runs/routes/start.ts';
import { recipeOf } from './recipe.ts';
import { type Begun, begin, RECOVER_FIRING, record, type Subject, subjectOf } from './rules.ts';

const REASON_CHARS = 1000;

type Known = Pick<FiringFacts, 'source' | 'scheduled_at' | 'delivery_id'>;
export type Result = Omit<FiringFacts, keyof Known>;
type Answer = Output<typeof startRun> | Output<typeof signalRun>;

/** One reason for a trigger to fire: a time, a delivery or a call. */
export interface Occasion extends Pick<Call, 'traceparent' | 'tracestate'> {
  org: string;
  trigger: Trigger;
  /** The key of its firing's stream. */
  key: string;
  known: Known;
  /** For an occasion that may come again. It is stored with the run, so that there is only ever one. */
  idempotency?: Idempotency;
  /** The call of `trigger.fire`. */
  call?: Call;
  /** What the expressions see, or else why they are not asked. */
  look(): Promise<{ event: JsonObject } | Result>;
}

/** Where and by whom a firing is written. Of its commits, only the first is a call's audit entry. */
interface Entry {
  org: string;
  key: string;
  subject: Subject;
  author: Author;
}

/** A trigger may be put again between two tries, so its arguments are no part of the fingerprint. */
export function onceFor({ trigger_id }: Trigger, ...names: (string | number)[]): Idempotency {
  return { key: streamKeyOf(trigger_id, ...names), fingerprint: streamKeyOf(trigger_id) };
}

export function noRun(outcome: Result['outcome'], reason: string, code?: string): Result {
  return { outcome, run_id: null, reason: firstChars(reason, REASON_CHARS), code };
}

/** Starts or signals a run if the occasion leads to one, and records what came of it. It is safe to repeat. */
export async function fire(orchestrator: Orchestrator, occasion: Occasion): Promise<FiringView> {
  const { clock, tracer, log } = orchestrator.env;
  const { org, trigger, known } = occasion;
  const startMs = clock.now();
  const own = tracer && contextOf(beginTrace(tracer, occasion), newKey(startMs));
  const traced = own ? { ...occasion, traceparent: formatTraceparent(own) } : occasion;
  const subject = subjectOf(trigger);
  const author = occasion.call ? authorOf(occasion.call) : authorFor(subject);
  const entry = { org, key: occasion.key, subject, author: { ...author, traceparent: traced.traceparent } };
  const facts = { ...known, ...(await attempt(orchestrator, traced, entry)) };
  tracer?.record({
    name: `trigger ${trigger.definition.key}`,
    kind: 'consumer',
    own,
    parent: parseTraceparent(occasion.traceparent, occasion.tracestate),
    startMs,
    endMs: clock.now(),
    attributes: {
      'synod.org': org,
      'synod.trigger.key': trigger.definition.key,
      'synod.trigger.source': facts.source,
      'synod.trigger.outcome': facts.outcome,
    },
    error: facts.outcome === 'failed' ? facts.code : undefined,
  });
  try {
    return await keep(orchestrator, entry, facts);
  } catch (error) {
    const isErased = isRefusal(error, 'not_found');
    // Told of a fault, a sender without a delivery's id would try again, and so start a second run.
    if (!isErased && (facts.run_id === null || occasion.idempotency)) throw error;
    log.warn({ err: error, run_id: facts.run_id }, 'A firing was not recorded at once');
    return { ...facts, at: isoTime(startMs) };
  }
}

function authorFor({ trigger }: Subject): Author {
  return { actor: { principal: triggerPrincipal(trigger) } };
}

/** Records a firing that began, and whose orchestrator died or lost the store before it could. It starts nothing. */
export async function recover(
  orchestrator: Orchestrator,
  { org, key }: StreamRef,
  { trigger_id, trigger, harness_key, team, source, delivery_id, idempotency }: Begun,
): Promise<void> {
  const reason = 'Synod was interrupted before it had a run for this. Deliver it again.';
  const result = await resultOrRefusal(async () => {
    const first = await orchestrator.runs.repository.firstAnswer(org, idempotency);
    return first ? resultOf(first as Answer) : noRun('failed', reason, 'unavailable');
  });
  const subject = { trigger_id, trigger, harness_key, team };
  await keep(
    orchestrator,
    { org, key, subject, author: authorFor(subject) },
    { source, delivery_id, ...result },
  );
}

function attempt(orchestrator: Orchestrator, occasion: Occasion, entry: Entry): Promise<Result> {
  return resultOrRefusal(async () => {
    const first = await orchestrator.runs.repository.firstAnswer(occasion.org, occasion.idempotency);
    if (first) return resultOf(first as Answer);
    const seen = await occasion.look();
    return 'event' in seen ? carryOut(orchestrator, occasion, entry, seen.event) : seen;
  });
}

/** Throws only what another try may get past, and what is the caller's own fault. */
async function resultOrRefusal(find: () => Promise<Result>): Promise<Result> {
  try {
    return await find();
  } catch (error) {
    if (error instanceof ExpressionError) return noRun('failed', error.message, 'expression.failed');
    if (!isRefusal(error) || isRefusal(error, 'unavailable', 'internal', 'idempotency.conflict')) throw error;
    return refused(error);
  }
}

const readStart = argumentReader(startRun);
const readSignal = argumentReader(signalRun);

async function carryOut(
  orchestrator: Orchestrator,
  occasion: Occasion,
  entry: Entry,
  event: JsonObject,
): Promise<Result> {
  const { org, trigger, known, traceparent, tracestate } = occasion;
  const { harness_id, team } = trigger.definition;
  const order = recipeOf(trigger.definition)(event);
  if (!order) return noRun('ignored', 'The filter left it out.');
  const idempotency = occasion.idempotency ?? onceFor(trigger, 'firing', occasion.key);
  // A scheduled time is an effect already, and is tried until its firing is recorded.
  if (known.source !== 'schedule')
    await writeAhead(orchestrator, entry, { ...entry.subject, ...known, idempotency });
  const callOf = ({ name }: { name: string }): Call => ({
    key: newKey(orchestrator.env.clock.now()),
    operation: name,
    caller: callerOf(org, trigger.definition),
    traceparent,
    tracestate,
  });
  if ('signal' in order) {
    const input = readSignal({ harness_id, team, ...order.signal });
    return resultOf(await signal(orchestrator, input, callOf(signalRun), idempotency));
  }
  const requesters = [...new Set([trigger.put_by, occasion.call?.caller.principal ?? trigger.put_by])];
  const input = readStart({ harness_id, team, ...order.start });
  return resultOf(await start(orchestrator, input, callOf(startRun), { idempotency, requesters }));
}

/** A run and its firing are in different streams. This makes sure that the second follows the first. */
async function writeAhead({ triggers }: Orchestrator, entry: Entry, begun: Begun): Promise<void> {
  try {
    await triggers.firings.execute({
      org: entry.org,
      key: entry.key,
      ...entry.author,
      isNew: true,
      decide: ({ effects }, nowMs) => begin(effects, begun, nowMs),
      answer: () => {},
    });
    entry.author = preparing(entry.author);
  } catch (error) {
    // An earlier delivery's firing has been erased, which is no reason to lose this one's run.
    if (!isRefusal(error, 'not_found')) throw error;
  }
}

/** A trigger may do what an operator of its team may, and no more, whoever put it. */
export function callerOf(org: string, { key, team }: TriggerDefinition): Call['caller'] {
  return {
    org,
    principal: triggerPrincipal(key),
    groups: [],
    roles: [team ? `operator@${team}` : 'operator'],
  };
}

function resultOf(answer: Answer): Result {
  const outcome = 'run_status' in answer ? 'signalled' : answer.joined ? 'joined' : 'started';
  return { outcome, run_id: answer.run_id, reason: null };
}

/** A full concurrency key, and a signal that no run is there for, are routine. Anything else needs mending. */
function refused({ code, message, details }: Refusal): Result {
  // Their messages quote the key, which is text of a run, and would outlive that run's erasure.
  if (code === 'concurrency.full') return noRun('skipped', 'Its concurrency key has no free slot.', code);
  if (details?.reason === 'no_live_run')
    return noRun('ignored', 'No run with its concurrency key is live.', code);
  return noRun('failed', message, code);
}

/** Stores the firing, and then its row, so that `trigger.get` and the next time's check of overlap both see it. */
async function keep(
  { env, triggers }: Orchestrator,
  { org, key, subject, author }: Entry,
  facts: FiringFacts,
): Promise<FiringView> {
  const { fired, version, isNews } = await triggers.firings.execute({
    org,
    key,
    ...author,
    isNew: facts.source !== 'schedule',
    decide: ({ fired, effects }) => [
      ...record(fired, subject, facts),
      ...withdrawEffect(effects.get(RECOVER_FIRING)),
    ],
    answer: ({ fired, version }, events) => ({ fired, version, isNews: events[0]?.type === 'TriggerFired' }),
  });
  if (!fired) throw new Error(`The stream ${key} has no firing.`);
  if (isNews) env.metrics.triggerFirings.inc({ source: facts.source, outcome: facts.outcome });
  await fromStore(env.log, env.views.put(firingsView, [{ org, id: key, version, ...firingRow(key, fired) }]));
  return fired.firing;
}
