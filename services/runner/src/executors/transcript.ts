import { isJsonObject } from '@synod/contracts';
import type { Redactor } from '../process/index.ts';
import type { Agent, Fact } from './agent.ts';
import { newAnswer } from './answer.ts';
import { modelId } from './config.ts';
import { jsonOf } from './fields.ts';
import type { Tally } from './usage.ts';

type FactOf<Type> = Extract<Fact, { type: Type }>;

const LONGEST_NOTE = 500;
/** It goes on a command line when the thread is resumed. */
const THREAD_ID = /^[A-Za-z0-9][\w.:-]{0,199}$/;
/** A line of Google's logging library at the level of information or warning. */
const CHATTER = /^[IW]\d{4} \d\d:\d\d:\d\d/;

/** What an agent has told so far. Each method takes more of its output and returns text for the executor log. */
export class Transcript {
  threadId?: string;
  model?: string;
  answer = newAnswer();
  ending?: FactOf<'succeeded' | 'failed'>;
  trouble?: FactOf<'trouble'>;
  wasDenied = false;
  private isMidMessage = false;

  constructor(
    private readonly agent: Pick<Agent, 'read'>,
    private readonly redactor: Redactor,
    private readonly tally: Tally,
  ) {}

  /** `null` stands for a line that was too long to keep. */
  line(line: string | null): string {
    if (line === null) return this.note('A line of output was too long to read.');
    const event = line.trimStart().startsWith('{') ? jsonOf(line) : undefined;
    if (!isJsonObject(event)) return this.plainLine(line);
    return this.agent
      .read(event)
      .map((fact) => this.take(fact))
      .join('');
  }

  plainLine(line: string): string {
    return line.trim() === '' || CHATTER.test(line) ? '' : this.note(line);
  }

  private take(fact: Fact): string {
    switch (fact.type) {
      case 'started':
        if (fact.threadId && THREAD_ID.test(fact.threadId)) this.threadId = fact.threadId;
        this.model = modelId.safeParse(fact.model).data ?? this.model;
        return '';
      case 'said':
        return this.say(fact);
      case 'used_tool':
        return this.note(`> ${fact.tool} ${fact.subject ?? ''}`);
      case 'trouble':
        this.trouble = fact;
        return this.note(`! ${fact.message}`);
      case 'denied':
        this.wasDenied = true;
        return this.note(`! Denied: ${fact.tool}`);
      case 'called':
      case 'saved':
      case 'counted':
        this.tally.take(fact);
        return '';
      case 'succeeded':
        this.ending = fact;
        if (fact.answer !== undefined) this.answer = newAnswer(fact.answer);
        return this.endMessage();
      case 'failed':
        this.ending = fact;
        return this.note(`! Failed: ${fact.message}`);
    }
  }

  private say({ text, piece }: FactOf<'said'>): string {
    if (piece && this.isMidMessage) {
      this.answer.push(text);
      return text;
    }
    const before = this.endMessage();
    this.answer = newAnswer(text);
    this.isMidMessage = piece === true;
    return piece ? text : `${before}${text}\n`;
  }

  private endMessage(): string {
    const lineBreak = this.isMidMessage ? '\n' : '';
    this.isMidMessage = false;
    return lineBreak;
  }

  private note(text: string): string {
    // Redacting comes first, as half of a secret would no longer be recognised.
    const safe = this.redactor.text(text).trim();
    const shown = safe.length > LONGEST_NOTE ? `${safe.slice(0, LONGEST_NOTE)}…` : safe;
    return `${this.endMessage()}${shown}\n`;
  }
}
