import { isRefusal, type Job, noFindings, Refusal, startTask, type TaskOrder } from '@synod/contracts';
import { type Logger, traceFields } from '@synod/telemetry';
import { insist } from '../connection/connection.ts';
import { cheapestModel, type Executor, type ExecutorResult, type Thread } from '../executors/index.ts';
import { onStopping, type Runner } from '../runner.ts';
import type { Slot } from '../slots.ts';
import type { OpenWatch } from '../workspace/index.ts';
import { agentEnding, type Ending, faultEnding, stoppedEnding, thrownEnding } from './ending.ts';
import { deliver, noteAnswer, noteChanges, noteUsage } from './findings.ts';
import { TaskLease } from './lease.ts';
import { TaskOutput } from './output.ts';
import { promptOf } from './prompt.ts';
import type { TaskNote } from './recovery.ts';

export function carryOutTask(runner: Runner, job: Job, slot: Slot): Promise<void> {
  return new HeldTask(runner, job, slot).carryOut();
}

/** One task, from its lease to its report: it waits for its turns, and runs the agent between two snapshots. */
class HeldTask {
  private readonly order: TaskOrder;
  private readonly log: Logger;
  private readonly lease: TaskLease;
  private readonly output = new TaskOutput();
  private readonly findings = noFindings();
  private readonly turns: (() => void)[] = [];
  private waitingFor: (() => string) | undefined;
  private watch: OpenWatch | undefined;
  private hasStarted = false;
  private changesKnown = false;

  constructor(
    private readonly runner: Runner,
    private readonly job: Job,
    private readonly slot: Slot,
  ) {
    this.order = job.order as TaskOrder;
    this.log = runner.log.child({ job: job.id, ...traceFields(job.traceparent) });
    this.lease = new TaskLease(runner, job, () => ({
      ...this.output.progress,
      usage: this.findings.usage ?? undefined,
      waiting_for: this.waitingFor?.().slice(0, 1000),
    }));
  }

  async carryOut(): Promise<void> {
    const { draining, overdue } = this.runner.stopping;
    const onStop = (): void => {
      if (overdue.aborted || (draining.aborted && !this.hasStarted)) this.lease.halt('draining');
    };
    const stopListening = onStopping(this.runner, onStop);
    onStop();
    let isOnRecord = false;
    try {
      const ending = await this.run().catch((error: unknown) => this.endingOf(error));
      const results = { changes_known: this.changesKnown, findings: this.findings, logs: this.output.logs };
      isOnRecord = await deliver(
        this.runner,
        this.log,
        this.job.lease_token,
        ending && { ...ending, ...results },
      );
    } finally {
      stopListening();
      this.lease.close();
      for (const endTurn of this.turns) endTurn();
    }
    if (isOnRecord) await this.watch?.close();
  }

  private async run(): Promise<Ending> {
    const { runner, job, lease, findings } = this;
    const executor = runner.executors.get(this.order.agent) as Executor;
    const folder = await this.awaitTurns();
    const thread = await this.threadToResume(executor);
    findings.model = await this.modelFor(executor);

    const { agent, mode } = this.order;
    const note: TaskNote = { lease_token: job.lease_token, agent, mode, model: findings.model };
    this.watch = await runner.tracker.watch({ taskId: job.id, workspace: folder, note }, lease.stop);
    const [ran] = await Promise.allSettled([this.runAgent(executor, folder, thread)]);
    const [changes] = await Promise.allSettled([this.watch.finish()]);
    if (changes.status === 'fulfilled' && this.hasStarted) {
      this.changesKnown = true;
      await noteChanges(runner, findings, changes.value, this.order);
    }
    if (ran.status === 'rejected') throw ran.reason;
    await noteAnswer(runner, findings, ran.value, folder);
    if (changes.status === 'rejected') throw changes.reason;
    return agentEnding(ran.value, lease.cause, runner.config.settings.task_timeout_sec);
  }

  /** Resolves to the workspace. Every task asks in this order, so none can wait for one that waits for it. */
  private async awaitTurns(): Promise<string> {
    const { threads, workspaces, turns, profile } = this.runner;
    const { thread, project, workspace, mode } = this.order;
    const { id, team = null } = this.job;
    const { stop } = this.lease;
    if (thread) {
      this.waitingFor = () => `It waits for an earlier task of the thread ${thread.name}.`;
      this.turns.push(await this.slot.lendDuring(threads.takeTurn(thread.key, id, stop)));
      this.waitingFor = undefined;
    }
    const folder = await workspaces.resolve({ project: project ?? undefined, workspace, team }, stop);
    if (mode === 'workspace-write') {
      // Those ahead of it may be of other teams.
      const ahead = (): string => (team ? '' : `, after ${turns.blockers(folder, id).join(', ')}`);
      this.waitingFor = () => `It waits for its turn to write in the workspace${ahead()}.`;
      this.turns.push(await this.slot.lendDuring(turns.take(folder, id, stop)));
    }
    this.waitingFor = () => `It waits for a free slot on ${profile.name}.`;
    await this.slot.take(stop);
    this.waitingFor = undefined;
    return folder;
  }

  private async threadToResume(executor: Executor): Promise<Thread | undefined> {
    const { thread } = this.order;
    if (!thread) return undefined;
    if (thread.policy === 'new') await this.runner.threads.forget(thread.key);
    if (!executor.resumes)
      this.findings.warnings.push(
        `${executor.name} keeps no conversation, so the thread only sets the order.`,
      );
    const kept = await this.runner.threads.load(thread.key);
    if (kept || thread.policy !== 'continue') return kept;
    const message = `No earlier task of the thread ${JSON.stringify(thread.name)} left a conversation to resume.`;
    throw new Refusal('state.conflict', message, 'Set session_policy to auto or new.');
  }

  private async modelFor(executor: Executor): Promise<string | null> {
    const { model, task_name } = this.order;
    return model ?? (task_name === 'ping' ? (cheapestModel(await executor.models())?.id ?? null) : null);
  }

  private async runAgent(
    executor: Executor,
    folder: string,
    thread: Thread | undefined,
  ): Promise<ExecutorResult> {
    const { runner, order, lease } = this;
    const { lease_token, traceparent } = this.job;
    lease.stop.throwIfAborted();
    // From here on the start may be on record, even if no answer comes.
    this.hasStarted = true;
    await insist(
      () => runner.connection.call(startTask, { lease_token, workspace_path: folder }),
      lease.stop,
    );
    const timer = setTimeout(() => lease.halt('timeout'), runner.config.settings.task_timeout_sec * 1000);
    const model = this.findings.model ?? undefined;
    const onUsage = noteUsage.bind(undefined, this.findings);
    const control = { stop: lease.stop, kill: lease.kill, sink: this.output.sink, onUsage };
    const { mode, project } = order;
    const cell = runner.sandbox.cell({ folder, project, isWritable: mode === 'workspace-write' });
    const result = await executor
      .run({ prompt: promptOf(order), folder, mode, cell, model, thread, traceparent, ...control })
      .finally(() => clearTimeout(timer));
    this.findings.sandbox_denials = cell.denials.list;
    if (order.thread && result.thread) await runner.threads.save(order.thread.key, result.thread);
    return result;
  }

  /** Undefined for a task that was stopped before it started, and can be given back. */
  private endingOf(error: unknown): Ending | undefined {
    const { cause, stop } = this.lease;
    if (cause && !this.hasStarted) return undefined;
    if (cause && (error === stop.reason || isRefusal(error, 'unavailable'))) {
      return stoppedEnding(cause, this.runner.config.settings.task_timeout_sec);
    }
    const known = thrownEnding(error);
    if (!known) this.log.error({ err: error }, 'A task failed unexpectedly');
    return known ?? faultEnding();
  }
}
