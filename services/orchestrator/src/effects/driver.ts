import {
  type DomainEvent,
  type EffectEvent,
  ERASURE_EFFECT,
  internalError,
  isRefusal,
  SYSTEM_ACTOR,
  tryEffect,
  unavailable,
} from '@synod/contracts';
import {
  type Environment,
  handleMethod,
  type Repository,
  type Route,
  type StreamRef,
  streamName,
  TransientMap,
} from '@synod/eventing';
import { Places } from './places.ts';
import type { Effect, Effects } from './state.ts';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 5 * 60_000;
/** Tries that reach outside mostly wait. */
export const TRIES_AT_ONCE = { inAll: 256, perOrg: 32 };
/** Tries that wait for other systems have places of their own, so that one which hangs holds up nothing else. */
const OUTBOUND_AT_ONCE = { inAll: 2048, perOrg: 512, perLane: 32 };
/** An effect's commit may take a whole share of the processor, and other calls must get in between. */
export const COMMITS_AT_ONCE = { inAll: 4, perOrg: 2 };
/** Each reads whole streams. */
const ERASURES_AT_ONCE = { inAll: 16, perOrg: 8 };

/** Pure. The events that follow from an effect, for the commit that settles it. The stream may have ended. */
export type Settle<State, Event> = (state: State, effect: Effect, nowMs: number) => Event[];

export type EffectKind<State, Event> =
  /** It happens wholly within its stream, as a timer does, and so exactly once. */
  | { settle: Settle<State, Event> }
  /**
   * It reaches outside. `prepare` takes what a try needs from the state, and returns the try. That may run many
   * times, even at once on two replicas, so the key of whatever it makes must follow from the effect. If it
   * throws, it is tried again; a final "no" is a result like any other. It holds one of few places, so
   * whatever it waits for needs a timeout.
   */
  | {
      prepare(state: State, effect: Effect, stream: StreamRef): Act<State, Event>;
      /** Nothing depends on whether it was tried, which saves the commit that records that. */
      isNeverUndone?: true;
      /** For a try that waits for another system: which one. */
      laneOf?(effect: Effect): string;
    };

/** One that has nothing to record yet gives the time of its next try instead, which is not stored. */
type Act<State, Event> = () => Promise<Settle<State, Event> | { again_at_ms: number }>;

/** One that is never undone and leaves nothing to record. `act` runs later, so the state must not change in place. */
export function simpleEffect<State, Event>(
  act: (state: State, effect: Effect, stream: StreamRef) => Promise<unknown>,
): EffectKind<State, Event> {
  return {
    isNeverUndone: true,
    prepare: (state, effect, stream) => async () => {
      await act(state, effect, stream);
      return () => [];
    },
  };
}

/** A kind of stream that has effects. */
export interface EffectHost<State, Event extends DomainEvent> {
  repository: Repository<State, Event | EffectEvent>;
  effectsOf(state: State): Effects | undefined;
  kinds: Record<string, EffectKind<State, Event | EffectEvent>>;
}

/** Runs the tries of one replica. The lease manager says when an effect may be due, and this decides. */
export class EffectDriver {
  private readonly hosts = new Map<string, (stream: StreamRef, id: string) => Promise<number | null>>();
  /** Every replica of the lease manager asks, and asks again if a try is slow. They all get the one try. */
  private readonly trying = new TransientMap<string, Promise<number | null>>();
  private readonly places = {
    tries: new Places(TRIES_AT_ONCE),
    outbound: new Places(OUTBOUND_AT_ONCE),
    commits: new Places(COMMITS_AT_ONCE),
    erasures: new Places(ERASURES_AT_ONCE),
  };

  readonly route: Route = handleMethod(tryEffect, async ({ effect_id, ...stream }) => ({
    due_at_ms: await this.try(stream, effect_id),
  }));

  constructor(
    private readonly env: Environment,
    private readonly eraser?: { finish(stream: StreamRef): Promise<number | null> },
  ) {
    for (const result of ['done', 'failed']) env.metrics.effectTries.inc({ kind: ERASURE_EFFECT, result }, 0);
  }

  host<State, Event extends DomainEvent>(host: EffectHost<State, Event>): this {
    // An alert sees a counter's first rise only if it has seen the 0.
    for (const kind of Object.keys(host.kinds))
      for (const result of ['done', 'failed']) this.env.metrics.effectTries.inc({ kind, result }, 0);
    this.hosts.set(host.repository.category, (stream, id) =>
      new Try(this.env, host, stream, id).run(this.places),
    );
    return this;
  }

  /** Resolves with when the effect is next due, or with null once it is settled. */
  try(stream: StreamRef, id: string): Promise<number | null> {
    const run = id === ERASURE_EFFECT ? () => this.erase(stream) : this.hosts.get(stream.category);
    if (!run) throw unavailable(`This orchestrator knows no effects of a ${stream.category}.`);
    const name = `${streamName(stream)}/${id}`;
    const trying = this.trying.get(name) ?? run(stream, id).finally(() => this.trying.delete(name));
    this.trying.set(name, trying);
    return trying;
  }

  /** A sealed stream takes no event, so a failure is not recorded. The lease manager just asks again. */
  private async erase(stream: StreamRef): Promise<number | null> {
    const { eraser, env } = this;
    if (!eraser) throw unavailable('This orchestrator erases nothing.');
    try {
      const dueAtMs = await this.places.erasures.take(stream.org, () => eraser.finish(stream));
      if (dueAtMs === null) env.metrics.effectTries.inc({ kind: ERASURE_EFFECT, result: 'done' });
      return dueAtMs;
    } catch (error) {
      env.metrics.effectTries.inc({ kind: ERASURE_EFFECT, result: 'failed' });
      throw error;
    }
  }
}

/** One try of one effect. Each of its commits looks at the effect afresh, as a cancel or a rival may come between. */
class Try<State, Event extends DomainEvent> {
  /** As it was when this try took it up. */
  private taken: Effect | undefined;
  /** For an effect that is never undone, taking it up prepares it too. */
  private act: Act<State, Event | EffectEvent> | undefined;

  constructor(
    private readonly env: Environment,
    private readonly host: EffectHost<State, Event>,
    private readonly stream: StreamRef,
    private readonly id: string,
  ) {}

  async run({
    tries,
    outbound,
    commits,
  }: Record<'tries' | 'outbound' | 'commits', Places>): Promise<number | null> {
    const { org } = this.stream;
    try {
      const dueAtMs = await commits.take(org, () => this.takeUp());
      // It may have been taken up on a state that was out of date or never stored, and be gone from the true one.
      if (dueAtMs === null) return null;
      const kind = this.taken && this.host.kinds[this.taken.kind];
      if (!kind || !('prepare' in kind)) return dueAtMs;
      const lane = this.taken && kind.laneOf?.(this.taken);
      return await (lane === undefined ? tries : outbound).take(org, () => this.reachOutside(kind), lane);
    } catch (error) {
      if (!this.taken) throw error;
      return this.fail(this.taken, error);
    }
  }

  /** If the effect is due, and stays within its stream, this is all of it. */
  private takeUp(): Promise<number | null> {
    return this.settle((state, effect, nowMs) => {
      this.taken = undefined;
      if (nowMs < effect.due_at_ms) return undefined;
      const kind = this.host.kinds[effect.kind];
      if (!kind) throw unavailable(`This orchestrator does not know the effect ${effect.kind}.`);
      this.taken = effect;
      if ('prepare' in kind && kind.isNeverUndone) this.act = kind.prepare(state, effect, this.stream);
      return 'settle' in kind ? kind.settle(state, effect, nowMs) : undefined;
    });
  }

  private async reachOutside(
    kind: Extract<EffectKind<State, Event | EffectEvent>, { prepare: unknown }>,
  ): Promise<number | null> {
    const act =
      this.act ??
      (await this.change(
        (_state, effect) => (effect.isStarted ? [] : [{ type: 'EffectStarted', effect_id: this.id }]),
        (state, effect) => effect && kind.prepare(state, effect, this.stream),
      ));
    if (!act) return null;
    const result = await act();
    return 'again_at_ms' in result ? result.again_at_ms : this.settle(result);
  }

  /** Leaves the effect as it is if `follows` gives undefined. */
  private async settle(
    follows: (state: State, effect: Effect, nowMs: number) => (Event | EffectEvent)[] | undefined,
  ): Promise<number | null> {
    const { dueAtMs, isDone } = await this.change(
      (state, effect, nowMs) => {
        const events = follows(state, effect, nowMs);
        return events ? [{ type: 'EffectSettled', effect_id: this.id, outcome: 'done' }, ...events] : [];
      },
      (_state, effect, isDone) => ({ dueAtMs: effect?.due_at_ms ?? null, isDone }),
    );
    if (isDone && this.taken) this.env.metrics.effectTries.inc({ kind: this.taken.kind, result: 'done' });
    return dueAtMs;
  }

  private fail({ kind, failures }: Effect, cause: unknown): Promise<number | null> {
    const { log, metrics } = this.env;
    const facts = { err: cause, stream: streamName(this.stream), effect: this.id, kind };
    log[isRefusal(cause) ? 'warn' : 'error'](facts, 'An effect failed, and will be tried again');
    metrics.effectTries.inc({ kind, result: 'failed' });
    const error = (isRefusal(cause) ? cause : internalError()).message;
    const gapMs = Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS);
    return this.change(
      (_state, effect, nowMs) =>
        effect.failures === failures
          ? [{ type: 'EffectFailed', effect_id: this.id, error, due_at_ms: nowMs + gapMs }]
          : [],
      (_state, effect) => effect?.due_at_ms ?? null,
    );
  }

  /** Decides only while the effect is unsettled. */
  private change<Answer>(
    decide: Settle<State, Event | EffectEvent>,
    answer: (state: State, effect: Effect | undefined, hasChanged: boolean) => Answer,
  ): Promise<Answer> {
    const effectIn = (state: State): Effect | undefined => this.host.effectsOf(state)?.get(this.id);
    return this.host.repository.execute({
      org: this.stream.org,
      key: this.stream.key,
      actor: SYSTEM_ACTOR,
      decide(state, nowMs) {
        const effect = effectIn(state);
        return effect ? decide(state, effect, nowMs) : [];
      },
      answer: (state, events) => answer(state, effectIn(state), events.length > 0),
    });
  }
}
