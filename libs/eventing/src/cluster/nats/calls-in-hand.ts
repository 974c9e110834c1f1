import { Abort } from '../../abort.ts';
import { replyTo } from '../../adapters/requests.ts';
import type { RequestHandler } from '../../ports/bus.ts';
import { TransientMap } from '../../transient.ts';
import { type Frame, frame, IncomingText, kindOf, OutgoingText } from './frames.ts';
import type { Link } from './link.ts';
import { Seal } from './seal.ts';

/** For all requests that are still arriving. A gateway sees a runner's token only once its request is whole. */
const MAX_RECEIVING_BYTES = 128 * 1024 * 1024;

type Call =
  | { stage: 'receiving'; request: IncomingText }
  | { stage: 'handling'; gone: Abort }
  | { stage: 'replying'; reply: OutgoingText };

function inboxOf(replySubject: string): string {
  return replySubject.slice(0, replySubject.lastIndexOf('.'));
}

/** The calls that a replica is receiving, handling or replying to, each known by its reply subject. */
export class CallsInHand {
  accepting = true;
  private readonly calls = new TransientMap<string, Call>();
  /** By requester's inbox, so that watching them costs the same for thousands of long polls as for one. */
  private readonly counts = new Map<string, number>();
  /** A handler may run on after its call was abandoned. */
  private runningHandlers = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly link: Link,
    private readonly handler: RequestHandler,
  ) {}

  /** The inboxes of the requesters that have a call in hand. */
  inboxes(): Iterable<string> {
    return this.counts.keys();
  }

  receive(replySubject: string, message: Frame): void {
    const { data, seal } = Seal.admit(replySubject, message) ?? {};
    if (!data) return;
    const call = this.calls.get(replySubject);
    const kind = kindOf(data);
    if (kind === frame.last || kind === frame.part) {
      if (!call) this.take(replySubject, new IncomingText(), data, seal);
      else if (call.stage === 'receiving') this.take(replySubject, call.request, data, seal);
    } else if (kind === frame.next && call?.stage === 'replying') {
      this.reply(replySubject, call.reply);
    } else if (kind === frame.abandoned) {
      this.drop(replySubject);
    }
  }

  /** Tells the handler that its requester has gone, and the requester, should it be there, not to wait. */
  private abandon(replySubject: string): void {
    this.link.send(replySubject, frame.abandoned);
    this.drop(replySubject);
  }

  abandonAllOf(inbox: string): void {
    for (const replySubject of this.calls.keys())
      if (inboxOf(replySubject) === inbox) this.abandon(replySubject);
  }

  abandonAll(): void {
    for (const replySubject of this.calls.keys()) this.abandon(replySubject);
  }

  /** Declines whatever has not reached the handler, and resolves once the rest is answered. */
  drain(): Promise<void> {
    this.accepting = false;
    for (const replySubject of this.calls.keys())
      if (this.calls.get(replySubject)?.stage === 'receiving') this.decline(replySubject);
    return new Promise((resolve) => {
      this.onIdle = resolve;
      this.checkIdle();
    });
  }

  private take(replySubject: string, request: IncomingText, data: Frame, seal?: Seal): void {
    if (!this.accepting) {
      this.decline(replySubject);
    } else if (kindOf(data) === frame.last) {
      void this.handle(replySubject, request.finish(data).toString(), seal);
    } else {
      request.add(data);
      this.hold(replySubject, { stage: 'receiving', request });
      if (this.receivingBytes() > MAX_RECEIVING_BYTES) this.abandon(replySubject);
      else this.link.send(replySubject, frame.next);
    }
  }

  private receivingBytes(): number {
    let bytes = 0;
    for (const call of this.calls.values()) if (call.stage === 'receiving') bytes += call.request.bytes;
    return bytes;
  }

  private async handle(replySubject: string, request: string, seal?: Seal): Promise<void> {
    const gone = new Abort();
    this.hold(replySubject, { stage: 'handling', gone });
    this.runningHandlers++;
    const reply = await replyTo(request, this.handler, gone, this.link.log);
    this.runningHandlers--;
    if (gone.aborted) this.checkIdle();
    else if (reply === undefined) this.abandon(replySubject);
    else this.reply(replySubject, new OutgoingText(seal?.encrypt(reply) ?? reply, this.link.maxPayloadBytes));
  }

  private reply(replySubject: string, reply: OutgoingText): void {
    this.link.send(replySubject, reply.nextFrame());
    if (reply.isSent) this.forget(replySubject);
    else this.hold(replySubject, { stage: 'replying', reply });
  }

  private decline(replySubject: string): void {
    this.link.send(replySubject, frame.declined);
    this.forget(replySubject);
  }

  private drop(replySubject: string): void {
    const call = this.calls.get(replySubject);
    this.forget(replySubject);
    if (call?.stage === 'handling') call.gone.abort();
  }

  private hold(replySubject: string, call: Call): void {
    if (!this.calls.has(replySubject)) this.count(replySubject, 1);
    this.calls.set(replySubject, call);
  }

  private forget(replySubject: string): void {
    if (this.calls.delete(replySubject)) this.count(replySubject, -1);
    this.checkIdle();
  }

  private count(replySubject: string, change: number): void {
    const inbox = inboxOf(replySubject);
    const count = (this.counts.get(inbox) ?? 0) + change;
    if (count > 0) this.counts.set(inbox, count);
    else this.counts.delete(inbox);
  }

  private checkIdle(): void {
    if (this.calls.size === 0 && this.runningHandlers === 0) this.onIdle?.();
  }
}
