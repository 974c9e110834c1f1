import { harnessStream, type ResolvedVersion, resolveVersion, type WantedVersion } from '@synod/contracts';
import { callMethod, type Environment, fromStore, type StreamHead } from '@synod/eventing';
import { LRUCache } from 'lru-cache';

const REMEMBERED_CHARACTERS = 8 * 1024 * 1024;

/** Tells which version a start gets. The builder's answer is used again while the store shows its harness unchanged. */
export class Versions {
  private readonly answers = new LRUCache<string, { resolved: ResolvedVersion; head: StreamHead }>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: (answer, question) => question.length + JSON.stringify(answer).length,
  });

  constructor(private readonly env: Environment) {}

  /** The answer is shared, and must not be changed. */
  async resolve(request: WantedVersion): Promise<ResolvedVersion> {
    const { bus, events, log } = this.env;
    const { org } = request;
    const question = JSON.stringify(request);
    const known = this.answers.get(question);
    if (known && (await fromStore(log, events.read(known.head, known.head.version, 1))).length === 0)
      return known.resolved;

    this.answers.delete(question);
    const { rests_on, ...resolved } = await callMethod(bus, resolveVersion, request, org);
    if (rests_on)
      this.answers.set(question, { resolved, head: { org, category: harnessStream.category, ...rests_on } });
    return resolved;
  }
}
