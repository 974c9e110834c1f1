import type { Msg, Subscription } from '@nats-io/transport-node';
import type { CallsInHand } from './calls-in-hand.ts';
import { frame, kindOf } from './frames.ts';
import type { Link } from './link.ts';
import { MAX_SILENCE_MS } from './presence.ts';

/** For up to this long, a handler may take a dead requester for a live one. */
const PROBE_EVERY_MS = 250;

/**
 * Probes each requester that has a call in hand, and abandons the calls of those that have gone. The server
 * reports at once a process that has died; a machine that has vanished is known by its silence.
 */
export class RequesterWatch {
  private silentMs = new Map<string, number>();
  private readonly stopProbing: () => void;
  private readonly answers: Subscription;

  /** Answers come to the subjects below `replicaSubject`, one for each requester. */
  constructor(
    private readonly link: Link,
    private readonly replicaSubject: string,
    private readonly calls: CallsInHand,
  ) {
    this.answers = link.listen(`${replicaSubject}.>`, (message) => this.hear(message));
    this.stopProbing = link.everyTurn(PROBE_EVERY_MS, () => this.probe());
  }

  close(): void {
    this.stopProbing();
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
  }

  private hear({ subject, data }: Msg): void {
    const inbox = this.link.subjects.replies + subject.slice(this.replicaSubject.length + 1);
    if (kindOf(data) === undefined) this.calls.abandonAllOf(inbox);
    else this.silentMs.delete(inbox);
  }
}
