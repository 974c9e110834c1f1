import { randomBytes } from 'node:crypto';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { JsonObject, SessionProgress, TurnOutcome } from '@synod/contracts';
import type { RedactingStream, Redactor } from '../../process/index.ts';
import type { ConversationPlan } from '../plan.ts';
import { textOf } from './content.ts';
import { emptyTranscript, endTurn, type Folded, fold, foldCall, nextItem, startTurn } from './fold.ts';
import { foldProgress, NO_PROGRESS, withTokens } from './progress.ts';
import type { CallItem } from './tool-call.ts';

type Chunk = Extract<SessionUpdate, { sessionUpdate: 'agent_message_chunk' | 'agent_thought_chunk' }>;

/** Holds a conversation's transcript and progress, and reports each change. */
export class Recorder {
  hasPrompt = false;
  // The prefix keeps ids apart from those of the session's earlier processes.
  private transcript = emptyTranscript(`item_${randomBytes(5).toString('hex')}_`);
  private progress: SessionProgress;
  /** Frames come redacted, but a secret may be spread over several chunks. */
  private streaming?: { first: Chunk; redacting: RedactingStream };

  constructor(
    readonly redactor: Redactor,
    private readonly plan: Pick<ConversationPlan, 'earlier' | 'onEvent'>,
  ) {
    this.progress = plan.earlier?.progress ?? NO_PROGRESS;
  }

  read(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' || update.sessionUpdate === 'agent_thought_chunk') {
      this.readChunk(update);
      return;
    }
    if (update.sessionUpdate === 'tool_call') this.endText();
    this.keep(fold(this.transcript, update));
  }

  readProgress(update: SessionUpdate): void {
    this.keepProgress(foldProgress(this.progress, update));
  }

  get commands(): SessionProgress['commands'] {
    return this.progress.commands;
  }

  addTokens(answer: JsonObject): void {
    this.keepProgress(withTokens(this.progress, answer));
  }

  /** All that is known of the call that a permission request is about, which may itself say little. */
  readCall(update: ToolCallUpdate): CallItem {
    this.endText();
    const [transcript, item] = foldCall(this.transcript, update, true);
    this.keep([transcript, [item]]);
    return item;
  }

  /** For an item that the caller makes and reports itself. */
  newItemId(): string {
    this.endText();
    const [transcript, id] = nextItem(this.transcript);
    this.transcript = transcript;
    return id;
  }

  startTurn(prompt: string): void {
    this.endText();
    this.hasPrompt = true;
    this.keep(startTurn(this.transcript, this.redactor.text(prompt)));
  }

  finalReply(): string {
    this.endText();
    return this.transcript.finalReply;
  }

  endTurn(outcome: TurnOutcome): void {
    this.keep(endTurn(this.transcript, outcome));
  }

  private readChunk(chunk: Chunk): void {
    const { first } = this.streaming ?? {};
    if (first?.sessionUpdate !== chunk.sessionUpdate || first.messageId !== chunk.messageId) this.endText();
    this.streaming ??= { first: chunk, redacting: this.redactor.stream() };
    this.say(chunk, this.streaming.redacting.push(textOf(chunk.content)));
  }

  private endText(): void {
    if (this.streaming) this.say(this.streaming.first, this.streaming.redacting.end());
    this.streaming = undefined;
  }

  private say(chunk: Chunk, text: string): void {
    this.keep(fold(this.transcript, { ...chunk, content: { type: 'text', text } }));
  }

  private keep([transcript, items]: Folded): void {
    this.transcript = transcript;
    for (const item of items) this.plan.onEvent({ type: 'item', item });
  }

  private keepProgress(progress: SessionProgress): void {
    if (progress === this.progress) return;
    this.progress = progress;
    this.plan.onEvent({ type: 'progress', progress });
  }
}
