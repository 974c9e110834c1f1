import type {
  ConfigOption,
  SessionApproval,
  SessionConfig,
  SessionItem,
  SessionProgress,
  SessionQuestion,
  TurnEnd,
} from '@synod/contracts';
import type { Cell } from '../sandbox/index.ts';

/** Everything in an event is redacted, and an item is within `session_item_bytes`. */
export type ConversationEvent =
  /** New, or the whole of one that changed. Every streamed chunk gives one, so keep only the last of an id. */
  | { type: 'item'; item: SessionItem }
  | { type: 'progress'; progress: SessionProgress }
  | { type: 'config'; options: ConfigOption[] }
  /** All that now wait, oldest first. It follows the event of the request's own item. */
  | { type: 'requests'; approvals: SessionApproval[]; questions: SessionQuestion[] }
  /** Exactly one for each prompt, also when the agent dies or is closed. No request waits after it. */
  | { type: 'turn_ended'; end: TurnEnd };

/** What is kept of a conversation, to take it up again in a new process. */
interface Earlier {
  nativeId: string;
  config: SessionConfig;
  /** Agents store nothing before the first prompt, so one without any starts anew under another id. */
  wasPrompted: boolean;
  progress?: SessionProgress;
}

export interface ConversationPlan {
  folder: string;
  /** Made for this folder. Left out, nothing confines the agent. */
  cell?: Cell;
  earlier?: Earlier;
  /** Called from the start of the opening on. It must not throw. */
  onEvent(event: ConversationEvent): void;
  /** Gives up the opening. */
  signal?: AbortSignal;
  traceparent?: string;
}
