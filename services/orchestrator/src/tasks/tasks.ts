import {
  type Call,
  guard,
  isOwnedFor,
  keyOf,
  notFound,
  type Ownership,
  ownershipOf,
  type Reach,
  type Refusal,
  reachOf,
  type TaskEvent,
  taskIdOf,
} from '@synod/contracts';
import { type Author, type Environment, pollStream, type Repository, type Signals } from '@synod/eventing';
import type { Heartbeat, Heartbeats } from '../liveness/heartbeats.ts';
import { MeteredRepository } from '../metering/metered.ts';
import { taskMeter } from './meter.ts';
import { type Report, Reports, reportOf } from './reports.ts';
import { taskLeaseLost } from './rules.ts';
import { type Task, type TaskStream, taskAggregate } from './state.ts';
import { ThreadPlaces } from './threads.ts';

/** Which task a call is about, whose it must be, and what to say otherwise. */
export interface TaskTarget extends Reach {
  key: string;
  owner?: Ownership;
  missing(): Refusal;
}

export function taskTarget(reach: Reach, taskId: string): TaskTarget {
  const missing = (): Refusal => notFound('task', taskId, 'list_subagent_runs has the ids of your tasks.');
  const key = keyOf(taskId);
  if (key === undefined || taskIdOf(key) !== taskId) throw missing();
  return { ...reach, key, missing };
}

export function ownTask(call: Call, taskId: string): TaskTarget {
  return { ...taskTarget(reachOf(call), taskId), owner: ownershipOf(call.caller) };
}

export function leasedTask(reach: Reach, token: string): TaskTarget {
  const missing = (): Refusal => taskLeaseLost('unknown');
  const key = keyOf(token);
  if (key === undefined) throw missing();
  return { ...reach, key, missing };
}

function taskIn({ task }: TaskStream, target: TaskTarget): Task {
  if (!task || !isOwnedFor(target.owner, task.summary)) throw target.missing();
  guard(target, task.summary.team, target.missing);
  return task;
}

/** All that is kept of tasks: their streams, their threads and their bulky results. */
export class Tasks {
  readonly repository: Repository<TaskStream, TaskEvent>;
  readonly threads: ThreadPlaces;
  readonly reports: Reports;

  constructor(
    private readonly env: Environment,
    private readonly heartbeats: Heartbeats,
  ) {
    this.repository = new MeteredRepository(env, taskAggregate, taskMeter(env.metrics));
    this.threads = new ThreadPlaces(env);
    this.reports = new Reports(env);
  }

  read(target: TaskTarget): Promise<Task> {
    return this.repository.read(target.org, target.key, (stream) => taskIn(stream, target));
  }

  /** The report of a task that has ended, and what the last heartbeat showed of any other. */
  async latest(org: string, task: Task): Promise<{ report: Report; heartbeat?: Heartbeat }> {
    if (task.end) return { report: await this.reports.of(org, task) };
    const heartbeat = task.lease && (await this.heartbeats.last(org, task.lease));
    return { report: reportOf(heartbeat), heartbeat };
  }

  /** Resolves to the task as it is afterwards. */
  change(
    target: TaskTarget,
    author: Author,
    decide: (task: Task, nowMs: number) => TaskEvent[],
  ): Promise<Task> {
    return this.repository.execute({
      ...author,
      org: target.org,
      key: target.key,
      decide: (stream, nowMs) => decide(taskIn(stream, target), nowMs),
      answer: (stream) => taskIn(stream, target),
    });
  }

  /** Resolves to the task once it is as wanted, by default ended, or as it is when the wait is over. */
  waitFor(
    target: TaskTarget,
    wait: { ms: number | undefined; signals: Signals },
    isWanted: (task: Task) => boolean = ({ end }) => end !== undefined,
  ): Promise<Task> {
    return pollStream(this.env, this.repository.streamOf(target.org, target.key), wait, async (isLast) => {
      const task = await this.read(target);
      return isLast || isWanted(task) ? task : undefined;
    });
  }
}
