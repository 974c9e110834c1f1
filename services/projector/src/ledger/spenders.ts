import { json } from 'node:stream/consumers';
import {
  type DomainEvent,
  dayOf,
  microUsd,
  type RunEvent,
  runStream,
  type SessionEvent,
  type SessionProgress,
  type SpendGroup,
  type SpendLine,
  sessionStream,
  spentInSession,
  type TaskEvent,
  type TaskFindings,
  taskStream,
  type Usage,
} from '@synod/contracts';
import { type BlobRef, type Environment, fromStore } from '@synod/eventing';
import { isNothing, NOTHING, plus, RunSpending, riseOf } from '../spending.ts';

export interface Spent extends SpendLine {
  /** All that the stream has spent so far. With it, the ledger books what it lacks of that instead. */
  total?: Usage;
}

/** Is given one stream's events in order, and tells what each has spent. */
export type Spender<Event = DomainEvent> = (
  event: Event,
  atMs: number,
) => Promise<Spent | undefined> | Spent | undefined;

type Stores = Pick<Environment, 'blobs' | 'log'>;
type Names = Omit<SpendGroup, 'day'>;

const UNNAMED: Names = { team: null, harness: null, model: null, agent: null, project: null };

/** Undefined for a kind of stream that spends nothing. */
export function spenderOf(stores: Stores, org: string, category: string): Spender | undefined {
  if (category === taskStream.category) return taskSpender(stores, org) as Spender;
  if (category === sessionStream.category) return sessionSpender(stores, org) as Spender;
  if (category !== runStream.category) return undefined;
  const run = new RunSpending();
  return (event, atMs) => run.spentBy(event as RunEvent, atMs);
}

/** Undefined once the blob is erased. */
async function readBlob<Value>(
  { blobs, log }: Stores,
  blob: BlobRef,
  range?: { start: number; end: number },
): Promise<Value | undefined> {
  const content = await fromStore(log, blobs.open(blob, range));
  return content && ((await fromStore(log, json(content))) as Value);
}

/** Only the report names the model that the agent chose, and release 0.1.0 kept the usage nowhere else. */
function taskSpender(stores: Stores, org: string): Spender<TaskEvent> {
  let names = UNNAMED;
  let counted = NOTHING;
  return async (event, atMs) => {
    if (event.type === 'TaskQueued') {
      const { agent, project, model } = event.order;
      names = { ...names, team: event.team ?? null, agent, project, model };
    }
    if (event.type !== 'TaskEnded' && event.type !== 'TaskRecovered') return undefined;
    const id = event.report_id;
    const report = id === null ? undefined : await readBlob<{ findings: TaskFindings }>(stores, { org, id });
    const usage = event.usage ?? report?.findings.usage;
    if (!usage) return undefined;
    const { tokens, cost_usd, model_calls = 0 } = usage;
    const rise = riseOf(counted, { tokens, cost_micro_usd: microUsd(cost_usd ?? 0), model_calls });
    counted = plus(counted, rise);
    const model = report?.findings.model ?? names.model;
    return isNothing(rise) ? undefined : { ...names, model, day: dayOf(atMs), ...rise };
  };
}

/**
 * Release 0.1.0 kept a session's totals only in its blobs, of which the last is left, so another replica may have booked
 * one that is gone by now. During an upgrade, its reports may follow those that say what they spent.
 */
function sessionSpender(stores: Stores, org: string): Spender<SessionEvent> {
  let names = UNNAMED;
  let stored: SessionProgress | undefined;
  let countedSince = NOTHING;
  let total = NOTHING;
  return async (event, atMs) => {
    if (event.type === 'SessionCreated')
      names = { ...names, team: event.team ?? null, agent: event.subagent, project: event.project };
    if (event.type === 'ConfigChanged' && typeof event.config.model === 'string')
      names = { ...names, model: event.config.model };
    if (event.type !== 'ProgressChanged') return undefined;
    let { spent } = event;
    if (spent) {
      countedSince = plus(countedSince, spent);
    } else {
      const { blob: id, ...range } = event.progress;
      const progress = await readBlob<SessionProgress>(stores, { org, id }, range);
      if (!progress) return undefined;
      spent = riseOf(countedSince, spentInSession(stored, progress));
      [stored, countedSince] = [progress, NOTHING];
    }
    if (isNothing(spent)) return undefined;
    total = plus(total, spent);
    return { ...names, day: dayOf(atMs), ...spent, total: event.spent ? undefined : total };
  };
}
