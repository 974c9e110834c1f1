import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { isRefusal, type Json, Refusal, type TurnEnd, type TurnOutcome } from '@synod/contracts';
import type { Faults } from './faults.ts';
import type { AgentLink } from './link.ts';
import type { Quirks } from './presets.ts';
import { promptBlocks } from './prompt.ts';
import type { Requests } from './requests/requests.ts';
import type { Recorder } from './transcript/recorder.ts';

const LONGEST_CANCEL_MS = 20_000;
/** An agent that is still setting a turn up may miss its cancel. */
const CANCEL_AGAIN_MS = 1000;

export interface TurnParts {
  link: AgentLink;
  quirks: Quirks;
  recorder: Recorder;
  requests: Requests;
}

/** What has happened in a turn that its agent's stop reason may not tell. */
interface Turn {
  isCancelled: boolean;
  /** The caller rejected something, and the agent has neither said nor tried anything since. */
  stoppedAtReject: boolean;
  hasFailed: boolean;
}

const NEW_TURN: Turn = { isCancelled: false, stoppedAtReject: false, hasFailed: false };

const outcomes = new Map<Json | undefined, TurnOutcome>([
  ['cancelled', 'cancelled'],
  ['refusal', 'refused'],
  ['max_tokens', 'limit'],
  ['max_turn_requests', 'limit'],
]);

function afterUpdate(turn: Turn, update: SessionUpdate, quirks: Quirks): Turn {
  const goesOn = update.sessionUpdate === 'agent_message_chunk' || update.sessionUpdate === 'tool_call';
  return {
    ...turn,
    stoppedAtReject: turn.stoppedAtReject && !goesOn,
    hasFailed: turn.hasFailed || (quirks.signalsFailure?.(update) ?? false),
  };
}

/** `result` is the agent's stop reason, or the fault that came instead. */
function endOf(turn: Turn, result: Json | Refusal | undefined, output: string, faults: Faults): TurnEnd {
  // Some agents answer a cancel with an error, and others with a plain end.
  if (turn.isCancelled) return { outcome: 'cancelled', output };
  if (result instanceof Refusal) return { outcome: 'error', output, error: result.toJSON() };
  if (turn.hasFailed)
    return { outcome: 'error', output, error: faults.reported('session/prompt', output).toJSON() };
  return { outcome: outcomes.get(result) ?? (turn.stoppedAtReject ? 'cancelled' : 'done'), output };
}

/** A session's turns, one at a time. */
export class PromptTurns {
  private turn?: Turn;
  private timers: NodeJS.Timeout[] = [];
  /** Settles when the turn under way has been reported. */
  idle: Promise<void> = Promise.resolve();

  constructor(
    private readonly sessionId: string,
    private readonly parts: TurnParts,
  ) {}

  get isCancelling(): boolean {
    return this.turn?.isCancelled ?? false;
  }

  start(text: string, onEnd: (end: TurnEnd, fault?: Refusal) => void): void {
    if (this.turn) {
      const hint = 'Wait for it with session.status, or end it with session.cancel.';
      throw new Refusal('session.busy', 'The agent is in the middle of a turn.', hint);
    }
    this.turn = NEW_TURN;
    this.parts.recorder.startTurn(text);
    this.idle = this.run(text, onEnd);
  }

  read(update: SessionUpdate): void {
    this.turn &&= afterUpdate(this.turn, update, this.parts.quirks);
  }

  noteReject(): void {
    this.turn &&= { ...this.turn, stoppedAtReject: true };
  }

  cancel(): boolean {
    const { link, requests } = this.parts;
    if (this.turn && !this.turn.isCancelled) {
      this.turn = { ...this.turn, isCancelled: true };
      const tell = (): void => link.notify('session/cancel', { sessionId: this.sessionId });
      const withinMs = Math.min(link.answerMs, LONGEST_CANCEL_MS);
      const giveUp = (): void => link.giveUp('session/cancel', withinMs);
      this.timers = [setInterval(tell, CANCEL_AGAIN_MS), setTimeout(giveUp, withinMs)];
      tell();
    }
    requests.cancelAll();
    return this.turn !== undefined;
  }

  private async run(text: string, onEnd: (end: TurnEnd, fault?: Refusal) => void): Promise<void> {
    const { link, quirks, recorder, requests } = this.parts;
    const params = { sessionId: this.sessionId, prompt: promptBlocks(text, recorder.commands, quirks) };
    const answer = await link.requestPatiently('session/prompt', params).catch((fault: Refusal) => fault);
    const fault = answer instanceof Refusal ? answer : undefined;
    // An agent reads its credentials when it starts, so this one is of no more use.
    if (isRefusal(fault, 'agent.not_logged_in')) await link.end(fault);

    for (const timer of this.timers) clearTimeout(timer);
    requests.cancelAll();
    if (!(answer instanceof Refusal)) recorder.addTokens(answer);
    const result = answer instanceof Refusal ? answer : answer.stopReason;
    const end = endOf(this.turn ?? NEW_TURN, result, recorder.finalReply(), link.faults);
    recorder.endTurn(end.outcome);
    this.turn = undefined;
    onEnd(end, fault);
  }
}
