import type { ServiceName } from '@synod/contracts';
import { hashText, pickReplica } from '../../adapters/rendezvous.ts';
import type { Link } from './link.ts';
import { textOf } from './post.ts';
import { HEARTBEAT_MS, MAX_SILENCE_MS, parsePresence } from './presence.ts';

/** After the first answer to a roll call, the others get this long, so that affinity holds from the start. */
const GATHER_MS = 50;

/** A death is noticed up to this much later than `MAX_SILENCE_MS` allows. */
export const TURN_MS = 1000;

export interface KnownReplica {
  subject: string;
  seed: number;
  silentMs: number;
}

interface RollCall {
  over: Promise<void>;
  end(): void;
  silentMs: number;
  gathering?: NodeJS.Timeout;
}

/** What a requester knows of the replicas of one service. */
export class Roster {
  private readonly alive = new Map<string, KnownReplica>();
  private readonly accepting = new Set<KnownReplica>();
  private rollCall: RollCall | undefined;

  constructor(
    private readonly link: Link,
    readonly service: ServiceName,
    private readonly onDeath: (replica: KnownReplica) => void,
  ) {
    link.listen(link.subjects.presence(service), (message) => this.hear(textOf(message)));
  }

  pick(affinity: string): KnownReplica | undefined {
    return this.rollCall ? undefined : pickReplica(this.accepting, affinity);
  }

  /** Picks the replica no more, unless it says again that it accepts. Its calls in hand go on. */
  passOver(replica: KnownReplica): void {
    this.accepting.delete(replica);
  }

  /** Resolves once the replicas have answered, or it is clear that none will. */
  callRoll(): Promise<void> {
    if (!this.rollCall) {
      let end = (): void => {};
      const over = new Promise<void>((resolve) => {
        end = resolve;
      });
      this.rollCall = { over, end, silentMs: 0 };
      this.link.send(
        this.link.subjects.rollCall(this.service),
        '',
        this.link.subjects.presence(this.service),
      );
    }
    return this.rollCall.over;
  }

  forget(): void {
    this.alive.clear();
    this.accepting.clear();
    this.endRollCall();
  }

  /** Whether a replica has missed a heartbeat, or a roll call is open. */
  get isOverdue(): boolean {
    return (
      this.rollCall !== undefined || [...this.alive.values()].some(({ silentMs }) => silentMs > HEARTBEAT_MS)
    );
  }

  countSilence(): void {
    for (const [id, replica] of this.alive) {
      replica.silentMs += TURN_MS;
      // The first of these turns is the one in which it was heard.
      if (replica.silentMs <= MAX_SILENCE_MS) continue;
      this.alive.delete(id);
      this.accepting.delete(replica);
      this.onDeath(replica);
    }
    if (!this.rollCall) return;
    this.rollCall.silentMs += TURN_MS;
    if (this.rollCall.silentMs >= MAX_SILENCE_MS) this.endRollCall();
  }

  private hear(text: string): void {
    const presence = parsePresence(text);
    if (!presence) {
      // The server's word that nobody heard the roll call.
      this.endRollCall();
      return;
    }
    const { id, accepting, resting } = presence;
    const subject = this.link.subjects.replica(this.service, id);
    const replica = this.alive.get(id) ?? { subject, seed: hashText(id), silentMs: 0 };
    replica.silentMs = resting ? -HEARTBEAT_MS : 0;
    this.alive.set(id, replica);
    if (accepting) this.accepting.add(replica);
    else this.accepting.delete(replica);
    if (this.rollCall) this.rollCall.gathering ??= setTimeout(() => this.endRollCall(), GATHER_MS);
  }

  private endRollCall(): void {
    clearTimeout(this.rollCall?.gathering);
    this.rollCall?.end();
    this.rollCall = undefined;
  }
}
