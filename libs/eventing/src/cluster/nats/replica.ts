import type { ServiceName } from '@synod/contracts';
import { repeat } from '../../clock.ts';
import type { RequestHandler } from '../../ports/bus.ts';
import { CallsInHand } from './calls-in-hand.ts';
import type { Link, Listening } from './link.ts';
import type { Message } from './post.ts';
import { HEARTBEAT_MS, presenceText } from './presence.ts';
import { RequesterWatch } from './requester-watch.ts';
import { randomToken } from './subjects.ts';

interface Identity {
  id: string;
  requests: Listening;
  watch: RequesterWatch;
}

/** One replica of a service: it makes itself known, and takes the requests sent to its own subject. */
export class Replica {
  private readonly calls: CallsInHand;
  private readonly rollCalls: Listening;
  private readonly stopHeartbeat: () => Promise<void>;
  private readonly stopFollowing: () => void;
  private identity: Identity;
  private closing: Promise<void> | undefined;
  /** Its last heartbeat has said so. */
  private resting = false;

  constructor(
    private readonly link: Link,
    private readonly service: ServiceName,
    handler: RequestHandler,
  ) {
    this.calls = new CallsInHand(link, handler);
    this.identity = this.newIdentity();
    this.rollCalls = link.listen(link.subjects.rollCall(service), () => this.announce());
    this.stopHeartbeat = repeat(link.clock, HEARTBEAT_MS, async () => this.beat());
    this.stopFollowing = link.onChange(() => (link.connected ? this.announce() : this.startOver()));
    this.announce();
  }

  close(): Promise<void> {
    this.closing ??= this.drain();
    return this.closing;
  }

  /** Leaves without waiting for the handlers. */
  disconnect(): void {
    void this.close();
    this.calls.abandonAll();
    this.fallSilent();
  }

  /** The heartbeat goes on meanwhile, so that requesters keep waiting for the calls in hand. */
  private async drain(): Promise<void> {
    const answered = this.calls.drain();
    this.rollCalls.unsubscribe();
    this.announce();
    await answered;
    this.fallSilent();
    await this.identity.requests.drain();
  }

  private fallSilent(): void {
    void this.stopHeartbeat();
    this.stopFollowing();
    this.identity.watch.close();
  }

  private beat(): void {
    const { isIdle } = this.identity.watch;
    if (isIdle && this.resting) this.resting = false;
    else this.announce(isIdle);
  }

  private announce(resting = false): void {
    this.resting = resting;
    const presence = presenceText({ id: this.identity.id, accepting: this.calls.accepting, resting });
    this.link.send(this.link.subjects.presence(this.service), presence);
  }

  /** Requests and replies may have been lost. Coming back as another replica makes their requesters give up. */
  private startOver(): void {
    this.calls.abandonAll();
    this.identity.requests.unsubscribe();
    this.identity.watch.close();
    this.identity = this.newIdentity();
  }

  private newIdentity(): Identity {
    const id = randomToken();
    const subject = this.link.subjects.replica(this.service, id);
    const watch = new RequesterWatch(this.link, subject, this.calls);
    const receive = (message: Message): void => {
      // A requester must not be able to have a reply published just anywhere.
      if (!message.reply?.startsWith(this.link.subjects.replies)) return;
      watch.begin();
      this.calls.receive(message.reply, message.data);
    };
    return { id, requests: this.link.listen(subject, receive, { isSole: true }), watch };
  }
}
