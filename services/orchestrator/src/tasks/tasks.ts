import type { TaskEvent } from '@synod/contracts';
import { type Author, type Environment, pollStream, type Repository, type Signals } from '@synod/eventing';
import { guardJob, type JobTarget } from '../jobs.ts';
import type { Heartbeat, Heartbeats } from '../liveness/heartbeats.ts';
import { MeteredRepository } from '../metered.ts';
import { taskMeter } from './meter.ts';
import { type Report, Reports, reportOf } from './reports.ts';
import { type Task, type TaskStream, taskAggregate } from './state.ts';
import { ThreadPlaces } from './threads.ts';

function taskIn({ task }: TaskStream, target: JobTarget): Task {
  if (!task) throw target.missing();
  guardJob(target, task.summary);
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

  read(target: JobTarget): Promise<Task> {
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
    target: JobTarget,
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
    target: JobTarget,
    wait: { ms: number | undefined; signals: Signals },
    isWanted: (task: Task) => boolean = ({ end }) => end !== undefined,
  ): Promise<Task> {
    return pollStream(this.env, this.repository.streamOf(target.org, target.key), wait, async (isLast) => {
      const task = await this.read(target);
      return isLast || isWanted(task) ? task : undefined;
    });
  }
}
