import type { SessionNotification } from '@agentclientprotocol/sdk';
import type { AnswerAction, ConfigOption, ConfigValue, JsonObject, Refusal } from '@synod/contracts';
import { type Attachment, attach } from './attachment.ts';
import { Configuration } from './configuration.ts';
import { AgentLink, type Setup } from './link.ts';
import type { ConversationPlan } from './plan.ts';
import { Requests } from './requests/requests.ts';
import { Recorder } from './transcript/recorder.ts';
import { PromptTurns, type TurnParts } from './turns.ts';

/** For the agent to store its session before it is ended. */
const FAREWELL_MS = 3000;
const NO_TASK_YET = 'That is your role from here on. There is no task yet: use no tool, and answer "Ready."';

/**
 * One session in one live agent. A method that cannot do its work throws a `Refusal`: `not_found` for a
 * request that does not wait, `input.invalid` for a wrong choice, `state.conflict` once the agent is gone.
 */
export class Conversation {
  /** The agent's own id for the session. */
  readonly nativeId: string;
  readonly pid: number;
  /** Settles after the last event, when no process is left: with the fault, unless `close` came first. */
  readonly ended: Promise<Refusal | undefined>;
  private readonly configuration: Configuration;
  private readonly turns: PromptTurns;
  private isReady = false;
  private closing?: Promise<void>;

  static async open(setup: Setup, plan: ConversationPlan): Promise<Conversation> {
    const link = await AgentLink.start(setup, plan);
    const recorder = new Recorder(link.redactor, plan);
    const requests = new Requests(recorder, setup.quirks, plan);
    let live: Conversation | undefined;
    link.app
      // What comes before the session is attached is its history, which the transcript has already.
      .onNotification('session/update', ({ params }) =>
        live ? live.read(params) : recorder.readProgress(params.update),
      )
      .onRequest('session/request_permission', ({ params, signal }) =>
        live?.mayAsk ? requests.askApproval(params, signal) : { outcome: { outcome: 'cancelled' } },
      )
      .onRequest('elicitation/create', ({ params, signal }) =>
        live?.mayAsk ? requests.askQuestion(params, signal) : { action: 'cancel' },
      );

    const giveUp = (): void => void link.end();
    plan.signal?.addEventListener('abort', giveUp);
    if (plan.signal?.aborted) giveUp();
    try {
      const attachment = await attach(link, plan, setup.config.role);
      live = new Conversation({ link, quirks: setup.quirks, recorder, requests }, attachment, plan);
      await live.prepare(setup);
      return live;
    } catch (error) {
      await link.end();
      throw error;
    } finally {
      plan.signal?.removeEventListener('abort', giveUp);
    }
  }

  private constructor(
    private readonly parts: TurnParts,
    private readonly attachment: Attachment,
    private readonly plan: ConversationPlan,
  ) {
    const { link } = parts;
    this.nativeId = attachment.sessionId;
    this.pid = link.child.pid;
    this.configuration = new Configuration(link, this.nativeId, attachment.answer);
    this.turns = new PromptTurns(this.nativeId, parts);
    this.ended = link.ended.then((fault) => this.turns.idle.then(() => (this.closing ? undefined : fault)));
  }

  get configOptions(): ConfigOption[] {
    return this.configuration.options;
  }

  /** Records the prompt as an item and starts a turn, or refuses with `session.busy`. */
  prompt(text: string): void {
    this.checkAlive();
    this.turns.start(text, (end) => this.plan.onEvent({ type: 'turn_ended', end }));
  }

  /** Whether there was a turn to cancel. An agent that does not end it in time is ended itself. */
  cancel(): boolean {
    return this.turns.cancel();
  }

  approve(approvalId: string, optionId?: string): void {
    this.parts.requests.approve(approvalId, optionId);
  }

  allow(approvalId: string): void {
    this.parts.requests.allow(approvalId);
  }

  reject(approvalId: string): void {
    this.parts.requests.reject(approvalId);
    this.turns.noteReject();
  }

  answer(questionId: string, action: AnswerAction, content?: JsonObject): void {
    this.parts.requests.answer(questionId, action, content);
  }

  async setConfig(configId: string, value: ConfigValue): Promise<ConfigOption[]> {
    this.checkAlive();
    await this.configuration.set(configId, value);
    return this.configOptions;
  }

  /** A turn under way ends as `cancelled`. Never rejects, and may be called again. */
  async close(): Promise<void> {
    if (this.parts.link.isOpen) this.closing ??= this.takeLeave();
    await this.ended;
  }

  private get mayAsk(): boolean {
    return this.isReady && !this.closing && !this.turns.isCancelling;
  }

  private checkAlive(): void {
    if (this.closing || !this.parts.link.isOpen) throw this.parts.link.faults.gone();
  }

  private read({ sessionId, update: sent }: SessionNotification): void {
    const { quirks } = this.parts;
    const update = quirks.meaningOf ? quirks.meaningOf(sent) : sent;
    if (!update || sessionId !== this.nativeId) return;
    this.configuration.read(update);
    this.turns.read(update);
    this.parts.recorder.readProgress(update);
    // Some agents go on replaying after they have answered the load.
    if (this.attachment.isNew || this.parts.recorder.hasPrompt) this.parts.recorder.read(update);
  }

  private async prepare({ quirks, config }: Setup): Promise<void> {
    await this.configuration.establish({ ...quirks.config, ...config.config }, this.plan.earlier?.config);
    if (this.attachment.untoldRole) await this.tellRole(this.attachment.untoldRole);
    this.configuration.onChange = (options) => this.plan.onEvent({ type: 'config', options });
    this.configuration.onChange(this.configOptions);
    this.isReady = true;
  }

  /** For an agent that takes no system prompt. Nobody could answer a request yet, so none is granted. */
  private async tellRole(role: string): Promise<void> {
    const { link } = this.parts;
    const timer = setTimeout(() => link.giveUp('its role prompt', link.answerMs), link.answerMs);
    const fault = await new Promise<Refusal | undefined>((resolve) =>
      this.turns.start(`${role}\n\n${NO_TASK_YET}`, (_end, fault) => resolve(fault)),
    );
    clearTimeout(timer);
    if (fault) throw fault;
  }

  private async takeLeave(): Promise<void> {
    const { link } = this.parts;
    const timer = setTimeout(() => link.end(), FAREWELL_MS);
    this.turns.cancel();
    await this.turns.idle;
    // It is ended whatever it answers.
    if (this.attachment.canClose)
      await link.request('session/close', { sessionId: this.nativeId }).catch(() => {});
    clearTimeout(timer);
    await link.end();
  }
}
