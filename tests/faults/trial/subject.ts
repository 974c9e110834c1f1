import { type Arguments, isRefusal, type Operation, type Output, type RefusalCode } from '@synod/contracts';
import { type Clock, inBatches, pause } from '@synod/eventing';
import type { Random } from '../random.ts';

/** A Synod on trial, simulated or real. */
export interface Subject {
  clock: Clock;
  random: Random;
  adminToken: string;
  /** How far any service's clock may be from the clients'. */
  maxSkewMs: number;
  /** How long a mended Synod may make no progress. */
  patienceMs: number;
  /** Is told now and then what a wait sees, while that is not what it wants. */
  onLongWait?(seen: unknown): void;
  /** One try, through any gateway. Whatever goes wrong on the way is the refusal `unavailable`. */
  call(token: string, operation: string, args: object): Promise<unknown>;
  /** Does harm, and resolves once all of it is mended. */
  harm(): Promise<void>;
  rebuildViews(): Promise<void>;
  /** The parts of the store whose bytes hold a text. */
  placesWith(text: string): Promise<string[]>;
  /** Whether a call may now reach a release that keeps no audit log. */
  mayNotAudit?(): boolean;
}

/** All that a client needs of it. */
export type Reach = Pick<Subject, 'clock' | 'random' | 'adminToken' | 'call'>;

/** A careful client: it repeats a call for as long as Synod is away. */
export class Client {
  repeats = 0;

  constructor(
    private readonly subject: Reach,
    private readonly token: string,
    private readonly giveUp?: AbortSignal,
  ) {}

  async call<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    const { clock, random } = this.subject;
    for (; ; this.repeats++) {
      try {
        return (await this.subject.call(this.token, op.name, args)) as Output<Op>;
      } catch (error) {
        if (!isRefusal(error, 'unavailable') || this.giveUp?.aborted) throw error;
      }
      await pause(clock, random.between(50, 500));
    }
  }
}

/** For `catch`: these refusals become undefined. */
export function unless(...codes: RefusalCode[]): (error: unknown) => undefined {
  return (error) => {
    if (isRefusal(error, ...codes)) return undefined;
    throw error;
  };
}

/** Makes many calls, some at a time. */
export async function eachOf<Entry, Result>(
  entries: Iterable<Entry>,
  call: (entry: Entry) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  await inBatches([...entries], async (some) => results.push(...(await Promise.all(some.map(call)))));
  return results;
}

/** Every entry of a paged list. */
export async function everyPage<Page extends { next_cursor: string | null }, Entry>(
  read: (paging: { cursor?: string; limit: number }) => Promise<Page>,
  entriesOf: (page: Page) => Entry[],
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let cursor: string | undefined; ; ) {
    const page = await read({ cursor, limit: 1000 });
    entries.push(...entriesOf(page));
    if (page.next_cursor === null) return entries;
    cursor = page.next_cursor;
  }
}
