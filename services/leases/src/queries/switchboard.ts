import { type JsonObject, type Reach, Refusal, randomHex, unavailable } from '@synod/contracts';
import { type Clock, type Signal, TransientMap } from '@synod/eventing';
import { LRUCache } from 'lru-cache';

/** A live runner listens again within moments, also after its gateway has died. */
export const QUERY_PICKUP_MS = 2000;
const REMEMBERED_RUNNERS = 10_000;

/** It holds the teams of the runner's token, so that knowing an id gives nobody another team's queries. */
interface Address extends Pick<Reach, 'org' | 'teams'> {
  runner_id: string;
}

interface Letter {
  errand_id: string;
  name: string;
  request: JsonObject;
}

interface Pending {
  letter: Letter;
  to: Address;
  line: string;
  isPickedUp: boolean;
  settle(outcome: JsonObject | Refusal): void;
}

function lineOf({ org, teams = [], runner_id }: Address): string {
  return [org, teams.join(), runner_id].join('/');
}

function silence(message: string): Refusal {
  return new Refusal('runner.unavailable', message, 'get_server_status shows which runners respond.');
}

/** Passes queries to runners, which can only call and never be called, and their replies back. */
export class Switchboard {
  private readonly pending = new TransientMap<string, Pending>();
  private readonly listeners = new TransientMap<string, Set<() => void>>();
  /** When each runner's last wait ended, so that only the first asker waits to learn that it has died. */
  private readonly leftAtMs = new LRUCache<string, number>({ max: REMEMBERED_RUNNERS });

  constructor(private readonly clock: Clock) {}

  ask(to: Address, asked: Omit<Letter, 'errand_id'>, timeoutMs: number, gone: Signal): Promise<JsonObject> {
    const line = lineOf(to);
    const letter = { ...asked, errand_id: randomHex(16) };
    return new Promise((resolve, reject) => {
      const abandon = (): void => query.settle(unavailable('The lease manager is stopping.'));
      const timers = [
        this.clock.after(timeoutMs, () => query.settle(silence('The runner did not answer in time.'))),
        this.clock.after(this.pickupMs(line), () => {
          if (!query.isPickedUp) query.settle(silence('The runner is not connected.'));
        }),
      ];
      const query: Pending = {
        letter,
        to,
        line,
        isPickedUp: false,
        settle: (outcome) => {
          this.pending.delete(letter.errand_id);
          for (const cancel of timers) cancel();
          gone.removeEventListener('abort', abandon);
          if (outcome instanceof Refusal) reject(outcome);
          else resolve(outcome);
        },
      };
      gone.addEventListener('abort', abandon);
      this.pending.set(letter.errand_id, query);
      const [wake] = this.listeners.get(line) ?? [];
      wake?.();
    });
  }

  async listen(at: Address, waitMs: number, interrupted: Signal): Promise<Letter[]> {
    const line = lineOf(at);
    if (this.waitingOn(line).length === 0 && !interrupted.aborted) await this.wait(line, waitMs, interrupted);
    this.leftAtMs.set(line, this.clock.monotonic());
    const queries = interrupted.aborted ? [] : this.waitingOn(line);
    for (const query of queries) query.isPickedUp = true;
    return queries.map(({ letter }) => letter);
  }

  /** An answer that comes too late is dropped, as is one under a token for other teams than the runner's. */
  answer(from: Omit<Address, 'runner_id'>, errandId: string, outcome: JsonObject | Refusal): void {
    const query = this.pending.get(errandId);
    if (query && query.line === lineOf({ ...from, runner_id: query.to.runner_id })) query.settle(outcome);
  }

  /** A runner that left long ago may have been with another replica since, so it still gets a moment. */
  private pickupMs(line: string): number {
    const awayMs = this.listeners.has(line)
      ? 0
      : this.clock.monotonic() - (this.leftAtMs.get(line) ?? Number.NaN);
    return awayMs > 0 ? Math.max(QUERY_PICKUP_MS - awayMs, QUERY_PICKUP_MS / 8) : QUERY_PICKUP_MS;
  }

  private waitingOn(line: string): Pending[] {
    return [...this.pending.values()].filter((query) => query.line === line && !query.isPickedUp);
  }

  private wait(line: string, waitMs: number, interrupted: Signal): Promise<void> {
    const listeners = this.listeners.get(line) ?? new Set();
    this.listeners.set(line, listeners);
    return new Promise((resolve) => {
      const wake = (): void => {
        cancelTimer();
        interrupted.removeEventListener('abort', wake);
        listeners.delete(wake);
        if (listeners.size === 0) this.listeners.delete(line);
        resolve();
      };
      const cancelTimer = this.clock.after(waitMs, wake);
      interrupted.addEventListener('abort', wake);
      listeners.add(wake);
    });
  }
}
