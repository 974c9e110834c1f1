import type { ServiceName } from '@synod/contracts';
import { awaitReply, busAway, noAnswer, noReplica, type Outcome } from '../../adapters/requests.ts';
import type { RequestOptions } from '../../ports/bus.ts';
import { TransientMap, TransientSet } from '../../transient.ts';
import { type Frame, frame, IncomingText, kindOf, OutgoingText } from './frames.ts';
import type { Link, Listening } from './link.ts';
import type { Message } from './post.ts';
import { type KnownReplica, Roster, TURN_MS } from './roster.ts';
import { KEY_BYTES, Seal } from './seal.ts';

interface Inbox {
  subject: string;
  subscription: Listening;
  seal?: Seal;
}

interface Call {
  roster: Roster;
  affinity: string;
  request: OutgoingText;
  outcome: Outcome;
  delivery?: Delivery;
}

/** One try at one replica. Both sides know it by the subject that its reply goes to. */
interface Delivery {
  call: Call;
  replica: KnownReplica;
  replySubject: string;
  reply: IncomingText;
}

/** Sends a process's requests. One goes to a second replica only when the first has surely not begun it. */
export class Requester {
  private readonly rosters = new Map<ServiceName, Roster>();
  private readonly calls = new TransientSet<Call>();
  private readonly deliveries = new TransientMap<string, Delivery>();
  private readonly stopCounting: () => void;
  private inbox: Inbox;
  private serial = 0;
  private closed = false;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly link: Link,
    private readonly isSealed: boolean,
  ) {
    this.inbox = this.openInbox();
    this.stopCounting = link.everyTurn(
      TURN_MS,
      () => [...this.rosters.values()].some((roster) => roster.isOverdue),
      () => {
        for (const roster of this.rosters.values()) roster.countSilence();
      },
    );
    link.onChange(() => {
      if (!link.connected) this.startOver();
    });
  }

  request(service: ServiceName, message: unknown, options: RequestOptions): Promise<unknown> {
    return awaitReply(service, message, options, (json, outcome) => {
      if (this.closed || !this.link.connected) throw busAway();
      const request = new OutgoingText(json, this.link.maxPayloadBytes - (this.isSealed ? KEY_BYTES : 0));
      const call: Call = { roster: this.rosterOf(service), affinity: options.affinity, request, outcome };
      this.calls.add(call);
      this.route(call);
      return () => this.abandon(call);
    });
  }

  /** Resolves once every call has its answer or has failed. Make no more after it. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.onIdle = resolve;
      if (this.calls.size === 0) resolve();
    });
  }

  close(): void {
    this.closed = true;
    for (const call of this.calls) this.fail(call, busAway());
    for (const roster of this.rosters.values()) roster.forget();
    this.stopCounting();
  }

  private route(call: Call): void {
    if (this.deliver(call)) return;
    void call.roster.callRoll().then(() => {
      if (this.calls.has(call) && !this.deliver(call)) this.fail(call, noReplica(call.roster.service));
    });
  }

  private deliver(call: Call): boolean {
    const replica = call.roster.pick(call.affinity);
    if (!replica) return false;
    const replySubject = `${this.inbox.subject}.${this.serial++}`;
    call.delivery = { call, replica, replySubject, reply: new IncomingText() };
    this.deliveries.set(replySubject, call.delivery);
    this.send(call.delivery, call.request.firstFrame());
    return true;
  }

  private receive(message: Message): void {
    const { data } = message;
    const kind = kindOf(data);
    if (kind === frame.probe && message.reply) this.link.send(message.reply, frame.probe);
    const delivery = this.deliveries.get(message.subject);
    if (!delivery) return;
    const { call, reply } = delivery;

    if (kind === frame.last) {
      this.forget(call);
      const { seal } = this.inbox;
      const text = seal ? seal.decrypt(Buffer.from(reply.finish(data))) : reply.finish(data);
      if (text) call.outcome.answer(text);
      else call.outcome.fail(noAnswer(call.roster.service));
    } else if (kind === frame.part) {
      reply.add(data);
      this.send(delivery, frame.next);
    } else if (kind === frame.next) {
      this.send(delivery, call.request.nextFrame());
    } else if (kind === frame.declined || (kind === undefined && !reply.hasBegun)) {
      this.tryAnother(delivery);
    } else {
      this.fail(call, noAnswer(call.roster.service));
    }
  }

  private tryAnother({ call, replica, replySubject }: Delivery): void {
    this.deliveries.delete(replySubject);
    call.delivery = undefined;
    call.roster.passOver(replica);
    this.route(call);
  }

  private send({ replica, replySubject }: Delivery, payload: Frame): void {
    this.link.send(replica.subject, this.inbox.seal?.withKey(payload) ?? payload, replySubject);
  }

  private fail(call: Call, error: Error): void {
    this.abandon(call);
    call.outcome.fail(error);
  }

  private abandon(call: Call): void {
    if (this.forget(call) && call.delivery) this.send(call.delivery, frame.abandoned);
  }

  private forget(call: Call): boolean {
    if (call.delivery) this.deliveries.delete(call.delivery.replySubject);
    const wasOpen = this.calls.delete(call);
    if (this.calls.size === 0) this.onIdle?.();
    return wasOpen;
  }

  /** Replies may have been lost, so every call fails. With the old inbox gone, their replicas learn of it. */
  private startOver(): void {
    for (const call of this.calls) this.fail(call, busAway());
    for (const roster of this.rosters.values()) roster.forget();
    this.inbox.subscription.unsubscribe();
    this.inbox = this.openInbox();
  }

  private openInbox(): Inbox {
    const seal = this.isSealed ? new Seal() : undefined;
    const subject = this.link.subjects.newInbox(seal?.inboxName);
    return {
      subject,
      seal,
      subscription: this.link.listen(`${subject}.*`, (message) => this.receive(message), { isSole: true }),
    };
  }

  private rosterOf(service: ServiceName): Roster {
    let roster = this.rosters.get(service);
    if (!roster) {
      roster = new Roster(this.link, service, (dead) => {
        for (const { call, replica } of this.deliveries.values()) {
          if (replica === dead) this.fail(call, noAnswer(service));
        }
      });
      this.rosters.set(service, roster);
    }
    return roster;
  }
}
