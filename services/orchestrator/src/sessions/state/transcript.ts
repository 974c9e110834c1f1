import type { ItemType, SessionPart } from '@synod/contracts';
import type { TurnEnding } from './session.ts';

/** Where the latest form of an item lies. */
export interface TranscriptEntry {
  readonly id: string;
  readonly type: ItemType;
  /** Its place in the transcript, from 0. */
  readonly index: number;
  readonly part: SessionPart;
  /** When it last changed. */
  readonly stamp: number;
  /** Its agent ended while it was pending or under way, so its stored status is out of date. */
  readonly isCutOff?: true;
}

/** Where a turn ended in some other way than by being done. */
export interface Break {
  readonly ending: TurnEnding;
  readonly after?: TranscriptEntry;
  readonly stamp: number;
}

/** The index of a session's items. Asking what has changed costs no more in a long one than in a short one. */
export class TranscriptIndex {
  private readonly entries: TranscriptEntry[] = [];
  private readonly byId = new Map<string, TranscriptEntry>();
  /** In the order of their stamps, with those that have been replaced. */
  private readonly changes: TranscriptEntry[] = [];
  private readonly unfinished = new Set<TranscriptEntry>();
  private readonly breaks: Break[] = [];

  get length(): number {
    return this.entries.length;
  }

  get changeCount(): number {
    return this.changes.length;
  }

  find(id: string): TranscriptEntry | undefined {
    return this.byId.get(id);
  }

  /** Returns the entry that it replaces. */
  put(item: Omit<TranscriptEntry, 'index'>, isUnfinished: boolean): TranscriptEntry | undefined {
    const earlier = this.byId.get(item.id);
    const entry = { ...item, index: earlier?.index ?? this.entries.length };
    this.entries[entry.index] = entry;
    this.byId.set(entry.id, entry);
    this.changes.push(entry);
    if (earlier) this.unfinished.delete(earlier);
    if (isUnfinished) this.unfinished.add(entry);
    return earlier;
  }

  cutOff(stamp: number): void {
    for (const entry of this.unfinished) this.put({ ...entry, stamp, isCutOff: true }, false);
  }

  endTurn(ending: TurnEnding, stamp: number): void {
    if (ending.outcome !== 'done') this.breaks.push({ ending, after: this.entries.at(-1), stamp });
  }

  breaksAfter(stamp: number, fromIndex: number): Break[] {
    const isOld = (each: Break): boolean => each.stamp <= stamp || (each.after?.index ?? 0) < fromIndex;
    return this.breaks.slice(this.breaks.findLastIndex(isOld) + 1);
  }

  /** Oldest first. The list is good only until the next change. */
  changedAfter(stamp: number): readonly TranscriptEntry[] {
    const first = this.changes.findLastIndex((entry) => entry.stamp <= stamp) + 1;
    if (first === 0) return this.entries;
    const current = this.changes.slice(first).filter((entry) => this.entries[entry.index] === entry);
    return current.sort((a, b) => a.index - b.index);
  }
}
