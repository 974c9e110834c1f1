import { type Method, tryEffect } from '@synod/contracts';
import { callMethod, Deadlines, type Environment, isOutage } from '@synod/eventing';
import type { Agenda, Entry, Offer } from './agenda.ts';
import type { Market } from './market.ts';

/** The least time between two questions about one deadline, should the orchestrator's clock lag ours. */
const ASK_AGAIN_MS = 250;
const AFTER_OUTAGE_MS = 1000;
const AFTER_FAULT_MS = 30_000;

type FireDeadline = Method<{ org: string; run_id: string; id: string }, { due_at_ms: number | null }>;

/** Acts on agendas: posts offers when their time has come, and proposes deadlines to the orchestrator. */
export class Schedule {
  private readonly deadlines: Deadlines;

  constructor(
    private readonly env: Environment,
    private readonly market: Market,
    private readonly fireFor: (runId: string) => FireDeadline,
  ) {
    this.deadlines = new Deadlines(env.clock);
  }

  update(agenda: Agenda): void {
    for (const id of agenda.changed) {
      this.market.withdraw(id);
      this.deadlines.clear(id);
      const entry = agenda.entries.get(id);
      if (entry) this.plan(agenda, id, entry);
    }
    agenda.changed.clear();
    if (agenda.ended) this.market.runEnded(agenda.org, agenda.run_id);
  }

  /** Takes back all that a parked stream had on offer or due. */
  drop(agenda: Agenda): void {
    for (const id of agenda.entries.keys()) agenda.changed.add(id);
    agenda.entries.clear();
    this.update(agenda);
  }

  /** Keeps a reserved offer out of the queue for a while, so that claims get past it. */
  giveBackAfter(offer: Offer, delayMs: number): void {
    const id = `held/${offer.id}`;
    if (this.market.isCurrent(offer))
      this.deadlines.set(id, this.env.clock.now() + delayMs, () => this.market.giveBack(offer));
  }

  stop(): void {
    this.deadlines.stop();
  }

  private plan(agenda: Agenda, id: string, entry: Entry): void {
    const { offer, open_from_ms, due_at_ms } = entry;
    if (due_at_ms !== undefined) this.askAt(due_at_ms, agenda, id, entry);
    if (!offer || open_from_ms === undefined) return;
    if (open_from_ms <= this.env.clock.now()) this.market.post(offer);
    else this.deadlines.set(id, open_from_ms, () => this.market.post(offer));
  }

  private askAt(dueAtMs: number, agenda: Agenda, id: string, entry: Entry): void {
    this.deadlines.set(id, dueAtMs, async () => {
      const nextMs = await this.ask(agenda, id, entry);
      if (nextMs !== null && agenda.entries.get(id) === entry) this.askAt(nextMs, agenda, id, entry);
    });
  }

  /** Resolves with when to ask again. */
  private async ask(
    { stream, org, run_id }: Agenda,
    id: string,
    { effect_id }: Entry,
  ): Promise<number | null> {
    const { bus, clock } = this.env;
    try {
      const { due_at_ms } = await (effect_id === undefined
        ? callMethod(bus, this.fireFor(run_id), { org, run_id, id }, stream.key)
        : callMethod(bus, tryEffect, { ...stream, effect_id }, stream.key));
      return due_at_ms === null ? null : Math.max(due_at_ms, clock.now() + ASK_AGAIN_MS);
    } catch (error) {
      return clock.now() + (isOutage(error) ? AFTER_OUTAGE_MS : AFTER_FAULT_MS);
    }
  }
}
