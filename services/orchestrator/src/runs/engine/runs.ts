import {
  type Actor,
  guard,
  keyOf,
  notFound,
  type Reach,
  type Refusal,
  type RunEvent,
  runIdOf,
} from '@synod/contracts';
import type { Author, Environment, Idempotency, Repository, StreamRef } from '@synod/eventing';
import { MeteredRepository } from '../../metered.ts';
import type { Run } from '../state.ts';
import { leaseLost } from '../work/lease-token.ts';
import { type RunStream, runAggregate } from './aggregate.ts';
import { runMeter } from './meter.ts';

/** Which run a call is about, whose it may be, and what to say if there is none. */
export interface Target extends Reach {
  key: string;
  missing(): Refusal;
}

/** The run that a child's id belongs to. The child itself is looked up in the run's state. */
export function childTarget(reach: Reach, noun: string, id: string): Target {
  const key = keyOf(id);
  if (key === undefined) throw notFound(noun, id);
  return { ...reach, key, missing: () => notFound(noun, id) };
}

export function runTarget(reach: Reach, runId: string): Target {
  const target = childTarget(reach, 'run', runId);
  if (runIdOf(target.key) !== runId) throw target.missing();
  return target;
}

/** A refusal never repeats the token. */
export function leaseTarget(reach: Reach, token: string): Target {
  const key = keyOf(token);
  if (key === undefined) throw leaseLost('unknown');
  return {
    ...reach,
    key,
    missing: () => notFound('run', runIdOf(key), 'Use the token that claimed the work item.'),
  };
}

export interface Change<Answer> extends Omit<Author, 'actor'> {
  actor: Actor | ((run: Run) => Actor);
  idempotency?: Idempotency;
  decide(run: Run, nowMs: number): RunEvent[];
  andThen?(run: Run, nowMs: number): RunEvent[];
  answer(run: Run, events: RunEvent[]): Answer;
  remember?(): Answer | undefined;
}

/** The runs' repository, for handlers that need their run to exist. */
export class Runs {
  readonly repository: Repository<RunStream, RunEvent>;

  constructor(env: Environment) {
    this.repository = new MeteredRepository(env, runAggregate, runMeter(env.metrics));
  }

  read<Answer>(target: Target, look: (run: Run) => Answer, recentVersion?: number): Promise<Answer> {
    return this.repository.read(
      target.org,
      target.key,
      (stream) => look(runIn(stream, target)),
      recentVersion,
    );
  }

  change<Answer>(target: Target, change: Change<Answer>): Promise<Answer> {
    const { actor, decide, andThen, answer } = change;
    return this.repository.execute({
      operation: change.operation,
      audit: change.audit,
      traceparent: change.traceparent,
      idempotency: change.idempotency,
      remember: change.remember,
      org: target.org,
      key: target.key,
      actor: typeof actor === 'function' ? (stream) => actor(runIn(stream, target)) : actor,
      decide: (stream, nowMs) => decide(runIn(stream, target), nowMs),
      andThen: andThen && ((stream, nowMs) => andThen(runIn(stream, target), nowMs)),
      answer: (stream, events) => answer(runIn(stream, target), events),
    });
  }

  streamOf({ org, key }: Target): StreamRef {
    return this.repository.streamOf(org, key);
  }
}

function runIn({ run }: RunStream, target: Target): Run {
  if (!run) throw target.missing();
  guard(target, run.created.team, target.missing);
  return run;
}
