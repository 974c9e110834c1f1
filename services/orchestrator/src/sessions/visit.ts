import { type Call, type SessionError, unavailable } from '@synod/contracts';
import { type Author, authorOf, type Signals } from '@synod/eventing';
import { type JobTarget, ownJob } from '../jobs.ts';
import type { Orchestrator } from '../orchestrator.ts';
import { runnerOf } from './placement.ts';
import { reconnect } from './rules/lifecycle.ts';
import type { Decide } from './sessions.ts';
import { orderOfCall, type Session } from './state/session.ts';
import { refusalOf, type SessionView } from './views.ts';
import { Wait } from './wait.ts';

/** One call's dealings with one of its caller's sessions. */
export class Visit {
  readonly target: JobTarget;
  readonly author: Author;

  static of(
    orchestrator: Orchestrator,
    { session, wait_ms }: { session: string; wait_ms?: number },
    call: Call,
    signals: Signals,
  ): Visit {
    return new Visit(orchestrator, call, session, new Wait(orchestrator.env.clock, wait_ms, signals));
  }

  constructor(
    readonly orchestrator: Orchestrator,
    readonly call: Call,
    sessionId: string,
    readonly wait: Wait,
  ) {
    this.target = ownJob('session', call, sessionId);
    this.author = authorOf(call);
  }

  read(): Promise<Session> {
    return this.orchestrator.sessions.read(this.target);
  }

  change(decide: Decide, author = this.author): Promise<Session> {
    return this.orchestrator.sessions.change(this.target, author, decide);
  }

  show<Shown>(show: (view: SessionView, session: Session) => Promise<Shown>): Promise<Shown> {
    return this.orchestrator.sessions.show(this.target, show);
  }

  /** The rule that reconnects the session if it is closed. It refuses when the runner is away. */
  async waking(seen: Session): Promise<Decide> {
    const { runners } = this.orchestrator;
    const { runner_id } = seen.closed ? await runnerOf(runners, this.target.org, seen) : seen.connection;
    return (session, nowMs) => reconnect(session, this.call, runner_id, nowMs);
  }

  /** Gives the runner an order, once however often the call is repeated, and throws the runner's refusal. */
  async order(decide: Decide): Promise<Session> {
    const { sessions } = this.orchestrator;
    const { key } = this.call;
    await this.change((session, ...rest) => (orderOfCall(session, key) ? [] : decide(session, ...rest)));
    const isOver = (session: Session): boolean => orderOfCall(session, key)?.status !== 'waiting';
    const session = await sessions.waitFor(this.target, this.wait.toConfirm(), isOver);
    const order = orderOfCall(session, key);
    if (order?.status === 'dropped') throw await sessions.viewOf(this.target, session).refusal();
    if (order?.status === 'waiting')
      throw unavailable(
        `The runner ${session.created.runner} has not confirmed this yet, and may still do it.`,
      );
    const error = await sessions.content.read<SessionError>(this.target.org, order?.refusal);
    if (error) throw refusalOf(error);
    return session;
  }
}
