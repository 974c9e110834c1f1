import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal } from '@synod/contracts';
import { mergeOnGitea } from '../../forges/gitea.ts';
import type { GiteaUser } from '../../servers/gitea.ts';

export interface Pull {
  number: number;
  title: string;
  body: string;
  state: string;
  merged: boolean;
  head: { ref: string; sha: string };
}

const POLL_MS = 500;
const EAGER_WAITS = 3;
const TURN_MS = 250;
const PATIENCE_MS = 20 * 60_000;

/** People make one call at a time between them, so that sixty who wait leave Gitea time for Synod. */
let lastCall: Promise<unknown> = Promise.resolve();

/** A large fleet takes long, so patience runs from when any wait last began or ended. */
let progressMs = 0;
let waiting = 0;

/** Resolves to the first answer that is neither undefined nor false. A busy Synod's `unavailable` is no answer. */
export async function until<Found>(
  what: string,
  look: () => Promise<Found | undefined | false>,
): Promise<Found> {
  progressMs = performance.now();
  waiting++;
  try {
    while (performance.now() - progressMs < PATIENCE_MS) {
      const found = await look().catch((error: unknown) => {
        if (!isRefusal(error, 'unavailable')) throw error;
      });
      if (found !== undefined && found !== false) return found;
      // Many who wait take turns, or their looks would cost more than the upgrade.
      await sleep(Math.max(POLL_MS, (waiting - EAGER_WAITS) * TURN_MS));
    }
    throw new Error(`Waited in vain for ${what}.`);
  } finally {
    progressMs = performance.now();
    waiting--;
  }
}

/** A repository on Gitea, as its maintainer works with it. */
export class Repository {
  constructor(
    private readonly maintainer: GiteaUser,
    readonly name: string,
  ) {}

  static async create(maintainer: GiteaUser, name: string, version: string): Promise<Repository> {
    const [owner, own] = name.split('/');
    await maintainer.api('POST', `/orgs/${owner}/repos`, {
      name: own,
      private: true,
      default_branch: 'main',
    });
    const repository = new Repository(maintainer, name);
    await repository.commit('main', 'version', version);
    return repository;
  }

  api<Answer>(method: string, path: string, body?: object, as: GiteaUser = this.maintainer): Promise<Answer> {
    const answer = lastCall.then(() => as.api<Answer>(method, `/repos/${this.name}${path}`, body));
    lastCall = answer.catch(() => {});
    return answer;
  }

  async commit(branch: string, path: string, text: string, isNew: boolean = true): Promise<string> {
    const sha = isNew
      ? undefined
      : (await this.api<{ sha: string }>('GET', `/contents/${path}?ref=${branch}`)).sha;
    const file = { branch, sha, content: btoa(text) };
    const made = await this.api<{ commit: { sha: string } }>(
      isNew ? 'POST' : 'PUT',
      `/contents/${path}`,
      file,
    );
    return made.commit.sha;
  }

  async files(ref: string): Promise<string[]> {
    return (await this.api<{ name: string }[]>('GET', `/contents?ref=${ref}`)).map(({ name }) => name).sort();
  }

  async text(path: string): Promise<string> {
    return atob((await this.api<{ content: string }>('GET', `/contents/${path}`)).content);
  }

  pulls(): Promise<Pull[]> {
    return this.api('GET', '/pulls?state=all');
  }

  async branches(): Promise<string[]> {
    return (await this.api<{ name: string }[]>('GET', '/branches')).map(({ name }) => name).sort();
  }

  async commits(ref: string): Promise<string[]> {
    const path = `/commits?sha=${ref}&stat=false&files=false&verification=false`;
    return (await this.api<{ sha: string }[]>('GET', path)).map(({ sha }) => sha);
  }

  /** Its pull request, once that has a head other than these. */
  pullPast(...heads: string[]): Promise<Pull> {
    return until(`a push to ${this.name}`, async () =>
      (await this.pulls()).find(({ head }) => !heads.includes(head.sha)),
    );
  }

  merge({ number }: Pull): Promise<void> {
    return mergeOnGitea((wish) => this.api('POST', `/pulls/${number}/merge`, wish));
  }
}
