import { type ForgeType, isRefusal, unavailable } from '@synod/contracts';
import { type Clock, countdown } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { CallOptions, Line } from '../connections/line.ts';
import { checked } from './adapters/checked.ts';
import { type Forge, ForgeError, type Send } from './adapters/forge.ts';
import { gitea } from './adapters/gitea.ts';
import { github } from './adapters/github.ts';
import { GitHubApps } from './adapters/github-app.ts';
import { Allowance } from './allowance.ts';
import { checkAnswer, passingTrouble } from './failures.ts';

const KEPT_ANSWERS_CHARS = 64 * 1024 * 1024;
/** No list is this long, so a forge that gets here is paging in a circle. */
const MOST_CALLS = 20_000;

interface Answer {
  headers: Headers;
  text: string;
}

/** Opens forges over their connections' lines, and keeps what lasts from one piece of work to the next. */
export class Forges {
  private readonly allowances = new LRUCache<string, Allowance>({ max: 10_000 });
  /** GitHub's, with their ETags. It does not count a call whose answer has not changed. */
  private readonly answers = new LRUCache<string, Answer>({
    maxSize: KEPT_ANSWERS_CHARS,
    sizeCalculation: ({ text }) => text.length + 2000,
  });
  private readonly apps: GitHubApps;
  /** Ends the waits in hand. */
  private readonly waits = new Set<() => void>();

  constructor(private readonly clock: Clock) {
    this.apps = new GitHubApps(clock);
  }

  /**
   * For one piece of work on what `owner` has. A rate limit refuses its first call. Later ones wait, for `patienceMs`
   * in all, since work that started over each time might never end. `timeoutMs` is for each call.
   */
  async open(line: Line, owner: string, patienceMs: number, timeoutMs?: number): Promise<Forge> {
    return checked(
      await this.adapter(line, owner, (account) => this.sender(line, account, patienceMs, timeoutMs)),
    );
  }

  allowanceOf(line: Line, owner: string): Allowance {
    return this.allowanceFor(line, accountOf(line, owner));
  }

  stop(): void {
    for (const end of this.waits) end();
  }

  private async adapter(line: Line, owner: string, sender: (account: string) => Send): Promise<Forge> {
    const send = sender(accountOf(line, owner));
    if (line.connection.type === 'gitea') return gitea(line, send, owner);
    // Gitbeaker is large, and most connectors never need it.
    if (line.connection.type === 'gitlab')
      return (await import('./adapters/gitlab.ts')).gitlab(line, send, owner);
    if (line.connection.app_id === null) return github(line, send, owner);
    const app = this.apps.installation(line, sender(accountOf(line, '')), owner);
    const forgetting: Send = (url, init) =>
      send(url, init).catch((error) => {
        if (!(error instanceof ForgeError) || error.status !== 401) throw error;
        app.forget();
        throw passingTrouble("GitHub turned the App's token down.");
      });
    return github(line, forgetting, owner, app);
  }

  private allowanceFor(line: Line, account: string): Allowance {
    const allowance =
      this.allowances.get(account) ?? new Allowance(this.clock, line.connection.type as ForgeType);
    this.allowances.set(account, allowance);
    return allowance;
  }

  private sender(line: Line, account: string, patienceMs: number, timeoutMs?: number): Send {
    const patienceLeftMs = countdown(this.clock, patienceMs);
    let answered = 0;
    return async (url, init) => {
      if (answered === MOST_CALLS) throw new ForgeError(200, "The forge's list has no end.");
      for (;;) {
        try {
          const { text, headers } = await this.exchange(line, account, url, { ...init, timeoutMs });
          answered++;
          return new Response(text || 'null', { headers });
        } catch (error) {
          if (error instanceof ForgeError) answered++;
          const waitMs = isRefusal(error, 'rate.limited') ? Number(error.details?.retry_after_ms) : undefined;
          if (waitMs === undefined || answered === 0 || waitMs > patienceLeftMs()) throw error;
          await this.wait(waitMs);
        }
      }
    };
  }

  private async exchange(line: Line, account: string, url: string, init: CallOptions): Promise<Answer> {
    const allowance = this.allowanceFor(line, account);
    const isRead = init.method === 'GET';
    const key = `${account} ${url}`;
    const known = isRead ? this.answers.get(key) : undefined;
    const headers = new Headers(init.headers);
    if (known) headers.set('if-none-match', known.headers.get('etag') ?? '');
    // A token is no content, which is what the limits on writes are about.
    allowance.admit(!isRead && !url.endsWith('/access_tokens'));
    const response = await line.fetch(url, { ...init, headers });
    const answer = { text: await response.text(), headers: response.headers };
    allowance.note(response, answer.text);
    if (known && response.status === 304) return known;
    checkAnswer(response, answer.text);
    if (isRead && line.connection.type === 'github' && response.headers.has('etag'))
      this.answers.set(key, answer);
    return answer;
  }

  private wait(ms: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const cancel = this.clock.after(ms, () => {
        this.waits.delete(end);
        resolve();
      });
      const end = (): void => {
        cancel();
        reject(unavailable('The connector is stopping.'));
      };
      this.waits.add(end);
    });
  }
}

/** Whom the forge counts calls for. Connections with one secret share that, and an App has one for each owner. */
function accountOf({ org, baseUrl, connection }: Line, owner: string): string {
  return [org, baseUrl, connection.secret, connection.app_id === null ? '' : owner.toLowerCase()].join(' ');
}

export function ownerOf(repository: string): string {
  return repository.split('/').slice(0, -1).join('/');
}
