import type { CallsInHand } from './calls-in-hand.ts';
import { frame } from './frames.ts';
import type { Link, Listening } from './link.ts';
import type { Message } from './post.ts';
import { MAX_SILENCE_MS } from './presence.ts';

/** For up to this long, a handler may take a dead requester for a live one. */
const PROBE_EVERY_MS = 250;

/**
 * Probes each requester that has a call in hand, and abandons the calls of those that have gone. The server
 * reports at once a process that has died; a machine that has vanished is known by its silence.
 */
export class RequesterWatch {
  private silentMs = new Map<string, number>();
  /** Set while there may be calls in hand, so that an idle replica does not wake. */
  private stopProbing?: () => void;
  private isClosed = false;
  private readonly answers: Listening;

  /** Answers come to the subjects below `replicaSubject`, one for each requester. */
  constructor(
    private readonly link: Link,
    private readonly replicaSubject: string,
    private readonly calls: CallsInHand,
  ) {
    this.answers = link.listen(`${replicaSubject}.>`, (message) => this.hear(message), { isSole: true });
  }

  get isIdle(): boolean {
    return this.stopProbing === undefined;
  }

  /** Call it when a call has come. */
  begin(): void {
    if (this.stopProbing || this.isClosed) return;
    this.stopProbing = this.link.everyTurn(
      PROBE_EVERY_MS,
      () => this.silentMs.size > 0,
      () => this.probe(),
    );
  }

  close(): void {
    this.isClosed = true;
    this.stopProbing?.();
    this.answers.unsubscribe();
  }

  private probe(): void {
    const before = this.silentMs;
    this.silentMs = new Map();
    for (const inbox of this.calls.inboxes()) {
      const silentMs = (before.get(inbox) ?? 0) + PROBE_EVERY_MS;
      const requester = inbox.slice(this.link.subjects.replies.length);
      this.silentMs.set(inbox, silentMs);
      if (silentMs >= MAX_SILENCE_MS) this.calls.abandonAllOf(inbox);
      else this.link.send(`${inbox}.probe`, frame.probe, `${this.replicaSubject}.${requester}`);
    }
    if (this.silentMs.size > 0) return;
    this.stopProbing?.();
    this.stopProbing = undefined;
  }

  private hear({ subject, data }: Message): void {
    const inbox = this.link.subjects.replies + subject.slice(this.replicaSubject.length + 1);
    if (data.length === 0) this.calls.abandonAllOf(inbox);
    else this.silentMs.delete(inbox);
  }
}
