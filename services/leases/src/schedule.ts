import { tryEffect } from '@synod/contracts';
import {
  callMethod,
  Deadlines,
  type Environment,
  isOutage,
  type StreamRef,
  TransientMap,
} from '@synod/eventing';
import { type Agenda, type AgendaEntry, type Offer, put } from './agenda.ts';
import { limitedTeam, type Matcher } from './matcher.ts';

/** The least time between two calls about one deadline, should the orchestrator's clock lag ours. */
const ASK_AGAIN_MS = 250;
const AFTER_OUTAGE_MS = 1000;
const AFTER_FAULT_MS = 30_000;

/** Has the orchestrator apply what is due about `id`, and say when to ask again. */
type Fire = (stream: StreamRef, id: string) => Promise<{ due_at_ms: number | null }>;

function takesPlace({ offer, lease_ms }: AgendaEntry = {}): boolean {
  return lease_ms !== undefined && offer !== undefined && limitedTeam(offer.needs) !== undefined;
}

/** Acts on agendas: posts offers when their time has come, and proposes deadlines to the orchestrator. */
export class Schedule {
  /** Points in time, by the wall clock. */
  private readonly times: Deadlines;
  /** Durations, by the monotonic clock. */
  private readonly delays: Deadlines;
  /** The live streams that have a team, by their ids. */
  private readonly ofTeams = new TransientMap<string, Agenda>();

  constructor(
    private readonly env: Environment,
    private readonly matcher: Matcher,
    private readonly fire: Fire,
  ) {
    const { clock } = env;
    const monotonic = (): number => clock.monotonic();
    this.times = new Deadlines(clock);
    this.delays = new Deadlines({
      now: monotonic,
      monotonic,
      after: (ms, action) => clock.after(ms, action),
    });
  }

  update(agenda: Agenda): void {
    const { holds } = this.matcher;
    const {
      stream,
      stream_id,
      belonging: { team },
      changed = [],
    } = agenda;
    agenda.changed = undefined;
    // Places are taken first and freed last, so that a commit which ends one lease and grants another frees none.
    for (const id of changed) if (takesPlace(agenda.entries.get(id))) holds.take(stream.org, team, id);
    for (const id of changed) {
      this.matcher.withdraw(id);
      this.times.clear(id);
      this.delays.clear(id);
      const entry = agenda.entries.get(id);
      if (entry) this.plan(agenda, id, entry);
    }
    for (const id of changed) if (!takesPlace(agenda.entries.get(id))) holds.free(stream.org, team, id);
    if (agenda.ended) this.ofTeams.delete(stream_id);
    else if (team !== undefined) this.ofTeams.set(stream_id, agenda);
    if (agenda.ended) this.matcher.runEnded(stream.org, stream_id);
  }

  teamOf(org: string, streamId: string): string | undefined {
    const agenda = this.ofTeams.get(streamId);
    return agenda?.stream.org === org ? agenda.belonging.team : undefined;
  }

  /** Takes back all that a parked stream had on offer or due. */
  drop(agenda: Agenda): void {
    for (const id of agenda.entries.keys()) put(agenda, id, undefined);
    this.update(agenda);
  }

  /** Keeps a reserved offer out of the queue for a while, so that claims get past it. */
  giveBackAfter(offer: Offer, delayMs: number): void {
    this.matcher.unreserve(offer);
    if (this.matcher.isCurrent(offer))
      this.after(`held/${offer.id}`, delayMs, () => this.matcher.giveBack(offer));
  }

  stop(): void {
    this.times.stop();
    this.delays.stop();
  }

  private after(id: string, delayMs: number, action: () => void): void {
    this.delays.set(id, this.env.clock.monotonic() + delayMs, action);
  }

  private plan(agenda: Agenda, id: string, entry: AgendaEntry): void {
    const { offer, open_from_ms, due_at_ms } = entry;
    if (due_at_ms !== undefined) this.askAt(due_at_ms, agenda, id, entry);
    if (!offer || open_from_ms === undefined) return;
    if (open_from_ms <= this.env.clock.now()) this.matcher.post(offer);
    else this.times.set(id, open_from_ms, () => this.matcher.post(offer));
  }

  private askAt(dueAtMs: number, agenda: Agenda, id: string, entry: AgendaEntry, leastMs = 0): void {
    const ask = (): void => void this.ask(agenda, id, entry);
    const leftMs = Math.min(dueAtMs - this.env.clock.now(), entry.lease_ms ?? Number.POSITIVE_INFINITY);
    if (entry.lease_ms === undefined && leftMs > leastMs) this.times.set(id, dueAtMs, ask);
    else this.after(id, Math.max(leftMs, leastMs), ask);
  }

  private async ask(agenda: Agenda, id: string, entry: AgendaEntry): Promise<void> {
    const { stream } = agenda;
    const { effect_id } = entry;
    const again = (dueAtMs: number, leastMs: number): void => {
      if (agenda.entries.get(id) === entry) this.askAt(dueAtMs, agenda, id, entry, leastMs);
    };
    try {
      const { due_at_ms } = await (effect_id === undefined
        ? this.fire(stream, id)
        : callMethod(this.env.bus, tryEffect, { ...stream, effect_id }, stream.key));
      if (due_at_ms !== null) again(due_at_ms, ASK_AGAIN_MS);
    } catch (error) {
      again(0, isOutage(error) ? AFTER_OUTAGE_MS : AFTER_FAULT_MS);
    }
  }
}
