import type { DomainEvent } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import { streamName } from './ports/event-store.ts';
import type { Repository } from './repository.ts';
import type { Environment } from './service.ts';
import { fromStore } from './store-errors.ts';

const EXCERPT_BYTES = 16 * 1024 * 1024;

/**
 * A small part of each state that has had to leave a repository's cache. While its stream stands still, a
 * frequent question is answered from it, at the cost of one read and not of the stream's whole history.
 */
export class Excerpts<State, Excerpt extends { bytes: number }> {
  private readonly kept = new LRUCache<string, { version: number; excerpt: Excerpt }>({
    maxSize: EXCERPT_BYTES,
    sizeCalculation: ({ excerpt }) => excerpt.bytes,
  });

  /** What `take` returns must not point into the state, or it would keep all of it alive. */
  constructor(
    private readonly env: Environment,
    private readonly repository: Repository<State, DomainEvent>,
    take: (state: State) => Excerpt | undefined,
  ) {
    repository.onEviction(({ stream, state, version }) => {
      const excerpt = take(state);
      if (excerpt) this.kept.set(streamName(stream), { version, excerpt });
    });
  }

  /** Undefined unless there is one that the store confirms as current. The repository then has to be asked. */
  async of(org: string, key: string): Promise<Excerpt | undefined> {
    const stream = this.repository.streamOf(org, key);
    const kept = this.kept.get(streamName(stream));
    if (!kept) return undefined;
    const later = await fromStore(this.env.log, this.env.events.read(stream, kept.version, 1));
    if (later.length === 0) return kept.excerpt;
    this.kept.delete(streamName(stream));
    return undefined;
  }
}
