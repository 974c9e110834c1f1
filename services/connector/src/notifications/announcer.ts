import { type DomainEvent, isoTime } from '@synod/contracts';
import { type Commit, type Environment, eventsOf, fromStore, type StreamHead } from '@synod/eventing';
import { type Announcement, type Source, sources } from './sources.ts';

/** Where an event is stored: the commit at this version, and its place among that commit's events. */
export interface EventRef extends StreamHead {
  index: number;
}

/** Puts events in words. It reads them when they are needed, so that no text of a run outlives its erasure. */
export class Announcer {
  constructor(
    private readonly env: Environment,
    private readonly publicUrl: string | undefined,
  ) {}

  async of(source: Source, event: DomainEvent, commit: Commit): Promise<Announcement | undefined> {
    const type = source.types[event.type];
    const facts = type && (await source.factsOf(event, commit, this.env));
    if (!type || !facts) return undefined;
    const { data, page, ...rest } = facts;
    const url = this.publicUrl === undefined ? null : this.publicUrl.replace(/\/$/, '') + page;
    const shared = { org: commit.org, team: facts.team ?? null, url };
    return {
      ...rest,
      notification: { type, timestamp: isoTime(commit.at_ms), data: { ...data, ...shared } },
    };
  }

  /** Undefined once the event has been erased. */
  async at({ index, ...head }: EventRef): Promise<Announcement | undefined> {
    const source = sources.find(({ kind }) => kind.category === head.category);
    const [commit] = await fromStore(this.env.log, this.env.events.read(head, head.version - 1, 1));
    if (!source || commit?.version !== head.version) return undefined;
    const event = eventsOf(source.kind, commit)[index];
    return event && this.of(source, event, commit);
  }
}
