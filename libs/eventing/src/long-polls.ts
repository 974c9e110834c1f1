import { Abort, onAbort, type Signal } from './abort.ts';
import { TransientMap } from './transient.ts';

/** The long polls that a replica holds, each under the names by which it can be told to answer. */
export class LongPolls {
  private readonly all = new TransientMap<Abort, string[]>();
  private readonly byName = new TransientMap<string, Set<Abort>>();
  private stopping = false;

  begin(names: string[], gone: Signal): Abort {
    const poll = new Abort();
    this.all.set(poll, names);
    for (const name of names) this.byName.set(name, (this.byName.get(name) ?? new Set()).add(poll));
    if (this.stopping) poll.abort();
    else onAbort(gone, () => poll.abort());
    return poll;
  }

  end(poll: Abort): void {
    for (const name of this.all.get(poll) ?? []) {
      const polls = this.byName.get(name);
      if (polls?.delete(poll) && polls.size === 0) this.byName.delete(name);
    }
    this.all.delete(poll);
  }

  interrupt(name: string): void {
    for (const poll of this.byName.get(name) ?? []) poll.abort();
  }

  /** Interrupts every poll, and those still to come. */
  stop(): void {
    this.stopping = true;
    for (const poll of this.all.keys()) poll.abort();
  }
}
