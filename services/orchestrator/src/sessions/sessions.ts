import { isRefusal, type SessionEvent } from '@synod/contracts';
import {
  type Author,
  type Environment,
  type Idempotency,
  pollStream,
  preparing,
  Repository,
} from '@synod/eventing';
import { guardJob, type JobTarget } from '../jobs.ts';
import { Content, type Pack, Vanished } from './content.ts';
import { Listings } from './listings.ts';
import { Marks } from './snapshot/marks.ts';
import type { Session } from './state/session.ts';
import { type SessionStream, sessionAggregate } from './state/stream.ts';
import { SessionView } from './views.ts';
import type { Wait } from './wait.ts';

const MOST_READS = 5;

export type Decide = (session: Session, nowMs: number, stream: SessionStream) => SessionEvent[];

function sessionIn({ session }: SessionStream, target: JobTarget): Session {
  if (!session || (session.deleted && !target.evenIfDeleted)) throw target.missing();
  guardJob(target, session.listing);
  return session;
}

/** For `catch`: a session that is not there becomes undefined. */
export function ifMissing(error: unknown): undefined {
  if (isRefusal(error, 'not_found')) return undefined;
  throw error;
}

/** Runs a read again when a blob went from under it, since its session has moved on by then. */
export async function afresh<Result>(read: () => Promise<Result>): Promise<Result> {
  for (let reads = 1; ; reads++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof Vanished) || reads === MOST_READS) throw error;
    }
  }
}

/** All that is kept of sessions: their streams, what was said in them and their list. */
export class Sessions {
  readonly repository: Repository<SessionStream, SessionEvent>;
  readonly content: Content;
  readonly listings: Listings;
  readonly marks: Marks;
  /** The calls about one session meet at one replica, so it knows of all that block. */
  private readonly blocked = new Set<JobTarget>();

  constructor(private readonly env: Environment) {
    this.repository = new Repository(env, sessionAggregate);
    this.content = new Content(env);
    this.listings = new Listings(env);
    this.marks = new Marks(env);
  }

  read(target: JobTarget): Promise<Session> {
    return this.look(target, (session) => session);
  }

  look<Seen>(target: JobTarget, see: (session: Session, stream: SessionStream) => Seen): Promise<Seen> {
    return this.repository.read(target.org, target.key, (stream) => see(sessionIn(stream, target), stream));
  }

  viewOf({ org }: JobTarget, session: Session): SessionView {
    return new SessionView(this.content, org, session);
  }

  /** For an answer that needs a session's blobs too. */
  show<Shown>(
    target: JobTarget,
    show: (view: SessionView, session: Session) => Promise<Shown>,
  ): Promise<Shown> {
    return afresh(async () => {
      const session = await this.read(target);
      return show(this.viewOf(target, session), session);
    });
  }

  /** Resolves to the session as it is afterwards. */
  change(target: JobTarget, author: Author, decide: Decide): Promise<Session> {
    return this.execute(target, author, decide, (session) => session);
  }

  /** With an idempotency key, the answer is stored for good, so it must be JSON that holds nothing said. */
  async execute<Answer>(
    target: JobTarget,
    author: Author & { idempotency?: Idempotency },
    decide: Decide,
    answer: (session: Session, stream: SessionStream) => Answer,
  ): Promise<Answer> {
    let before: Session | undefined;
    let after: Session | undefined;
    const answered = await this.repository.execute({
      ...author,
      org: target.org,
      key: target.key,
      decide(stream, nowMs) {
        before = sessionIn(stream, target);
        return decide(before, nowMs, stream);
      },
      answer(stream) {
        after = sessionIn(stream, { ...target, evenIfDeleted: true });
        return answer(after, stream);
      },
    });
    if (after && after.listing.standing !== before?.listing.standing)
      await this.listings.writeAhead(target.org, after);
    return answered;
  }

  /** Stores a caller's words, unless `check` refuses. */
  async keep(
    target: JobTarget,
    author: Author,
    pack: Pack,
    check: (session: Session, stream: SessionStream) => void,
  ): Promise<void> {
    await this.change(target, preparing(author), (session, _nowMs, stream) => {
      if (stream.ledger.has(pack.blob)) return [];
      check(session, stream);
      return [{ type: 'BlobReserved', blob: pack.blob }];
    });
    await this.content.store(target.org, pack);
  }

  /** Resolves to the session once it is as wanted, or as it is when the wait is over. */
  waitFor(
    target: JobTarget,
    { leftMs: ms, signals }: Wait,
    isWanted: (session: Session) => boolean,
    wakesOn?: (events: { type: string }[]) => boolean,
  ): Promise<Session> {
    const stream = this.repository.streamOf(target.org, target.key);
    return pollStream(this.env, stream, { ms, signals, wakesOn }, async (isLast) => {
      const session = await this.read(target);
      return isLast || isWanted(session) ? session : undefined;
    });
  }

  /** A caller's wait, which shows as `waiting`. */
  async attend(target: JobTarget, wait: Wait, isWanted: (session: Session) => boolean): Promise<void> {
    if (wait.leftMs === 0) return;
    this.blocked.add(target);
    await this.waitFor(target, wait, isWanted).finally(() => this.blocked.delete(target));
  }

  isAttended({ org, key }: JobTarget): boolean {
    return [...this.blocked].some((other) => other.key === key && other.org === org);
  }
}
