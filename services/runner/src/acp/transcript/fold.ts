import type { ContentChunk, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { SessionItem, TurnOutcome } from '@synod/contracts';
import { textOf } from './content.ts';
import { planOf } from './progress.ts';
import { CONTENT_BYTES, cut, textBytes } from './size.ts';
import { type CallItem, isFinished, newCall, updatedCall } from './tool-call.ts';

type TextItem = Extract<SessionItem, { text: string }>;

/** How many tool calls are remembered for updates to come. One that has finished seldom gets another. */
const REMEMBERED_CALLS = { unfinished: 128, finished: 8 };

interface Call {
  toolCallId: string;
  item: CallItem;
}

/** All that is needed to make the next item, and so no larger for a long session than for a short one. */
interface Transcript {
  idPrefix: string;
  itemCount: number;
  isInTurn: boolean;
  /** The text that the next chunk of its kind goes on with. */
  open?: { item: TextItem; bytes: number; messageId?: string | null };
  /** Least recently updated first. */
  calls: readonly Call[];
  /** A turn has one plan, which each update replaces. */
  planId?: string;
  finalReply: string;
}

/** The transcript afterwards, and the items that are new or have changed. */
export type Folded = [Transcript, SessionItem[]];

export function emptyTranscript(idPrefix: string): Transcript {
  return { idPrefix, itemCount: 0, isInTurn: false, calls: [], finalReply: '' };
}

/** A new item comes after the open text, which therefore ends. */
export function nextItem(transcript: Transcript): [Transcript, string] {
  const itemCount = transcript.itemCount + 1;
  return [{ ...transcript, itemCount, open: undefined }, `${transcript.idPrefix}${itemCount}`];
}

function extended(item: TextItem, more: string, room: number): TextItem {
  const fits = cut(more, room);
  return { ...item, text: item.text + fits, ...(fits.length < more.length && { truncated: true }) };
}

export function startTurn(before: Transcript, prompt: string): Folded {
  const [transcript, id] = nextItem(before);
  const item = extended({ id, type: 'prompt', text: '' }, prompt, CONTENT_BYTES);
  return [{ ...transcript, isInTurn: true, planId: undefined, finalReply: '' }, [item]];
}

/** After a turn that went well, an unfinished call may still be running in the background. */
export function endTurn(transcript: Transcript, outcome: TurnOutcome): Folded {
  const ended = { ...transcript, isInTurn: false, open: undefined };
  if (outcome === 'done') return [ended, []];
  const cutOff = transcript.calls.filter(({ item }) => !isFinished(item));
  return [{ ...ended, calls: [] }, cutOff.map(({ item }) => ({ ...item, status: 'failed' }))];
}

function foldChunk(before: Transcript, type: TextItem['type'], { content, messageId }: ContentChunk): Folded {
  const more = textOf(content);
  const open = before.open?.item.type === type ? before.open : undefined;
  const goesOn = open && (!messageId || !open.messageId || messageId === open.messageId);
  if (goesOn ? more === '' || open.item.truncated : more.trim() === '') return [before, []];

  const [transcript, id] = goesOn ? [before, open.item.id] : nextItem(before);
  const sofar = goesOn ? open : { item: { id, type, text: '' }, bytes: 0, messageId };
  const item = extended(sofar.item, more, CONTENT_BYTES - sofar.bytes);
  const grown = { item, bytes: sofar.bytes + textBytes(more), messageId: messageId ?? sofar.messageId };
  return [{ ...transcript, open: grown, ...(type === 'reply' && { finalReply: item.text }) }, [item]];
}

function remembered(calls: Call[]): Call[] {
  const latest = (finished: boolean, count: number): Call[] =>
    calls.filter(({ item }) => isFinished(item) === finished).slice(-count);
  return [...latest(true, REMEMBERED_CALLS.finished), ...latest(false, REMEMBERED_CALLS.unfinished)];
}

/** With `isStart`, the id of a finished call names a new one, since some agents count from 1 in each turn. */
export function foldCall(
  before: Transcript,
  update: ToolCallUpdate,
  isStart: boolean,
): [Transcript, CallItem] {
  const { toolCallId } = update;
  const known = before.calls.find((call) => call.toolCallId === toolCallId)?.item;
  const earlier = known && isStart && isFinished(known) ? undefined : known;
  const [transcript, id] = earlier ? [before, earlier.id] : nextItem(before);
  const item = updatedCall(earlier ?? newCall(id), update);
  const others = before.calls.filter((call) => call.toolCallId !== toolCallId);
  return [{ ...transcript, calls: remembered([...others, { toolCallId, item }]) }, item];
}

export function fold(before: Transcript, update: SessionUpdate): Folded {
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      return foldChunk(before, before.isInTurn ? 'reply' : 'agent_message', update);
    case 'agent_thought_chunk':
      return foldChunk(before, 'thinking', update);
    case 'tool_call':
    case 'tool_call_update': {
      // Without a title, the update of a call that is not remembered would make an item that says nothing.
      const isKnown = before.calls.some(({ toolCallId }) => toolCallId === update.toolCallId);
      if (!isKnown && typeof update.title !== 'string') return [before, []];
      const [transcript, item] = foldCall(before, update, update.sessionUpdate === 'tool_call');
      return [transcript, [item]];
    }
    case 'plan': {
      const [transcript, id] = before.planId ? [before, before.planId] : nextItem(before);
      return [{ ...transcript, planId: id }, [{ id, type: 'plan', entries: planOf(update) }]];
    }
    default:
      return [before, []];
  }
}
