import {
  isRefusal,
  type Job,
  limitExceeded,
  limits,
  type SessionError,
  type SessionNews,
  type SessionOrder,
  sessionPlan,
} from '@synod/contracts';
import type { Conversation, ConversationEvent } from '../acp/index.ts';
import { onStopping, type Runner } from '../runner.ts';
import { bounded, faultEnding, thrownEnding } from '../tasks/ending.ts';
import { type Holder, SessionLease } from './lease.ts';
import { Outbox } from './outbox.ts';

type Close = NonNullable<SessionNews['closed']>;

type AgentOrder = Exclude<SessionOrder, { kind: 'close' }>;

/** Rejects with the conversation's refusal. */
async function carryOut(conversation: Conversation, order: AgentOrder): Promise<unknown> {
  switch (order.kind) {
    case 'prompt':
      return conversation.prompt(order.text);
    case 'cancel':
      return conversation.cancel();
    case 'set_config':
      return conversation.setConfig(order.config_id, order.value);
    case 'decide': {
      const { item_id, decision, option_id, content } = order;
      if (decision === 'approve') return conversation.approve(item_id, option_id);
      if (decision === 'allow' || decision === 'reject') return conversation[decision](item_id);
      return conversation.answer(item_id, decision, content);
    }
  }
}

/** One life of a session's agent, from the grant of its lease to the report that no process is left. */
export class HostedSession implements Holder {
  private readonly lease: SessionLease;
  private readonly outbox = new Outbox((news) => this.lease.report(news));
  private readonly ending = new AbortController();
  /** The first cause. */
  private close?: Close;
  private conversation?: Conversation;
  private readonly orders: AgentOrder[] = [];
  private obeying?: Promise<void>;
  private isInTurn = false;
  private isAsking = false;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly runner: Runner,
    private readonly job: Job,
  ) {
    this.lease = new SessionLease(runner, job, this);
  }

  async run(predecessor: Promise<void> | undefined): Promise<void> {
    const stopListening = onStopping(this.runner, () => this.review());
    try {
      await predecessor;
      const fault = await (await this.open()).ended;
      if (fault) throw fault;
    } catch (error) {
      this.end({ reason: 'failed', error: this.errorOf(error) });
    }
    await this.obeying;
    stopListening();
    this.outbox.note({ closed: this.close });
    await this.outbox.flush();
    this.lease.close();
  }

  obey(order: SessionOrder): void {
    if (order.kind === 'close') this.end({ reason: 'requested' });
    else this.orders.push(order);
    this.review();
  }

  lose(error?: unknown): void {
    this.end(error ? { reason: 'failed', error: this.errorOf(error) } : { reason: 'runner_lost' });
  }

  private async open(): Promise<Conversation> {
    const { sessions, subagents, workspaces, sandbox } = this.runner;
    const { signal } = this.ending;
    const { subagent, project, cwd, earlier } = sessionPlan.parse(this.job.order);
    if (sessions.size > limits.runner_sessions.max)
      throw limitExceeded('runner_sessions', 'One more session');
    this.review();
    signal.throwIfAborted();
    const folder = await workspaces.resolve(
      { project: project ?? undefined, workspace: cwd, team: this.job.team ?? null },
      signal,
    );
    const conversation = await subagents.get(subagent).open({
      folder,
      cell: sandbox.cell({ folder, project, isWritable: true }),
      earlier: earlier
        ? { ...earlier, nativeId: earlier.native_id, wasPrompted: earlier.was_prompted }
        : undefined,
      onEvent: (event) => this.hear(event),
      signal,
      traceparent: this.job.traceparent,
    });
    this.conversation = conversation;
    if (this.close) void conversation.close();
    this.outbox.note({ native_id: conversation.nativeId });
    void this.outbox.flush();
    this.review();
    return conversation;
  }

  private hear(event: ConversationEvent): void {
    const { outbox } = this;
    if (event.type === 'item') outbox.addItem(event.item);
    if (event.type === 'progress') outbox.note({ progress: event.progress });
    if (event.type === 'config') outbox.note({ config_options: event.options });
    if (event.type === 'requests') this.isAsking = event.approvals.length + event.questions.length > 0;
    if (event.type === 'turn_ended') {
      this.isInTurn = false;
      // The agent calls it cancelled when the runner ends it, so Synod is left to say why it ended.
      const isCutShort = this.close !== undefined && this.close.reason !== 'requested';
      if (!isCutShort)
        outbox.note({ turn_end: { ...event.end, error: event.end.error && bounded(event.end.error) } });
      // After a fault the close follows at once, and goes in the same report.
      if (event.end.outcome !== 'error') void outbox.flush();
    }
    if (event.type === 'requests') void outbox.flush();
    this.review();
  }

  /** Does what follows from any change: the next order, the close of a drain, or the wait for an idle close. */
  private review(): void {
    clearTimeout(this.idleTimer);
    const { conversation, runner } = this;
    if (this.close) return;
    const order = conversation && !this.obeying ? this.orders.shift() : undefined;
    if (conversation && order) {
      // It begins a tick later, since the conversation's events lead back here.
      this.obeying = Promise.resolve().then(() => this.settle(conversation, order));
    }
    const isIdle = conversation && !this.obeying && !this.isInTurn && !this.isAsking;
    const { draining, overdue } = runner.stopping;
    if (overdue.aborted || (draining.aborted && (isIdle || !conversation)))
      this.end({ reason: 'runner_stopped' });
    else if (isIdle)
      this.idleTimer = setTimeout(
        () => this.end({ reason: 'idle' }),
        runner.config.settings.idle_close_sec * 1000,
      );
  }

  private async settle(conversation: Conversation, order: AgentOrder): Promise<void> {
    if (order.kind === 'prompt') this.isInTurn = true;
    const refusal = await carryOut(conversation, order).then(
      () => undefined,
      (error: unknown) => this.errorOf(error),
    );
    this.outbox.note({ settled: [{ order: order.number, refusal }] });
    if (order.kind !== 'prompt') void this.outbox.flush();
    else if (refusal)
      this.hear({ type: 'turn_ended', end: { outcome: 'error', output: '', error: refusal } });
    this.obeying = undefined;
    this.review();
  }

  private end(close: Close): void {
    this.close ??= close;
    clearTimeout(this.idleTimer);
    this.ending.abort();
    void this.conversation?.close();
  }

  private errorOf(error: unknown): SessionError | undefined {
    if (isRefusal(error)) return bounded(error.toJSON());
    const known = thrownEnding(error);
    if (!known && !this.close)
      this.runner.log.error({ err: error, session: this.job.id }, 'A session failed unexpectedly');
    return (known ?? faultEnding()).error;
  }
}
