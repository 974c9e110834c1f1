import type { Logger } from '@synod/telemetry';
import type { Notice, Subscription } from '../ports/bus.ts';
import { type Commit, type StreamRef, streamName } from '../ports/event-store.ts';
import { TransientMap } from '../transient.ts';

const MAX_NOTICE_BYTES = 64 * 1024;

/** The text of a commit's notice: all of it when that is small, and otherwise its head. */
export function noticeText(commit: Commit, maxBytes: number = MAX_NOTICE_BYTES): string {
  const json = JSON.stringify(commit);
  if (Buffer.byteLength(json) <= Math.min(maxBytes, MAX_NOTICE_BYTES)) return json;
  const { org, category, key, version } = commit;
  return JSON.stringify({ org, category, key, version });
}

/** Several notices as one text: the first, with the others as its `more`. Release 0.1.0 reads it as the first alone. */
export function bundled([first = '', ...others]: string[]): string {
  return others.length === 0 ? first : `${first.slice(0, -1)},"more":[${others.join()}]}`;
}

export function noticesIn(text: string): Notice[] {
  const { more = [], ...first } = JSON.parse(text);
  return [first, ...more];
}

interface Watcher {
  listener(notice: Notice): void;
}

/** Those in one process who watch a category or a stream. */
export class Watchers {
  /** By category or by stream name. */
  private readonly byName = new TransientMap<string, Set<Watcher>>();

  constructor(private readonly log: Logger) {}

  add(filter: StreamRef | { category: string }, listener: Watcher['listener']): Subscription {
    const name = 'key' in filter ? streamName(filter) : filter.category;
    const watcher = { listener };
    const watchers = this.byName.get(name) ?? new Set();
    this.byName.set(name, watchers.add(watcher));
    return {
      close: async () => {
        if (watchers.delete(watcher) && watchers.size === 0) this.byName.delete(name);
      },
    };
  }

  tell(text: string): void {
    if (this.byName.size === 0) return;
    for (const notice of noticesIn(text)) {
      this.tellEach(this.byName.get(notice.category), notice);
      this.tellEach(this.byName.get(streamName(notice)), notice);
    }
  }

  /** One listener's fault must not keep a notice from the others. */
  private tellEach(watchers: Set<Watcher> | undefined, notice: Notice): void {
    for (const { listener } of watchers ?? []) {
      try {
        listener(notice);
      } catch (error) {
        this.log.error({ err: error }, 'A watcher failed on a notice');
      }
    }
  }
}
