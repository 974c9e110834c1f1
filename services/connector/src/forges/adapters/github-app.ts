import { type Clock, sha256 } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import signAppToken from 'universal-github-app-jwt';
import type { Line } from '../../connections/line.ts';
import { ForgeError, type Send, unless } from './forge.ts';
import { type Octokit, octokit } from './octokit.ts';

/** A token lasts an hour, and is replaced while a clone can still be finished with it. */
const LEAST_LEFT_MS = 15 * 60_000;

interface AppToken {
  token: string;
  expires_at_ms: number;
}

/** A GitHub App, as it is installed for one owner. */
export interface Installation {
  /** Calls as the App itself. */
  asApp: Octokit;
  /** For the connector's own calls. */
  token(): Promise<AppToken>;
  /** Opens one repository's code, and nothing else. */
  gitToken(name: string, access: 'read' | 'write'): Promise<AppToken>;
  /** Drops a token that GitHub has turned down. */
  forget(): void;
}

/** Exchanges Apps' keys for their installations' tokens, and keeps those until they are about to expire. */
export class GitHubApps {
  private readonly tokens = new LRUCache<string, Promise<AppToken>>({ max: 1000 });

  constructor(private readonly clock: Clock) {}

  installation(line: Line, send: Send, owner: string): Installation {
    const { tokens, clock } = this;
    const asApp = octokit(line.baseUrl, send, () => this.sign(line));
    // Only one who has the key finds what it was exchanged for.
    const key = sha256(JSON.stringify([line.baseUrl, line.connection.app_id, line.secret, owner]));

    async function find(): Promise<{ id: number; permissions: { workflows?: string } }> {
      const ofOrg = await unless([404], asApp('GET /orgs/{org}/installation', { org: owner }));
      return (ofOrg ?? (await asApp('GET /users/{username}/installation', { username: owner }))).data;
    }

    async function mint(repository?: { name: string; access: 'read' | 'write' }): Promise<AppToken> {
      const { id, permissions } = await find();
      // GitHub refuses a push that changes a workflow without this permission.
      const mayChangeWorkflows = repository?.access === 'write' && permissions.workflows === 'write';
      const { data } = await asApp('POST /app/installations/{installation_id}/access_tokens', {
        installation_id: id,
        ...(repository && {
          repositories: [repository.name],
          permissions: { contents: repository.access, ...(mayChangeWorkflows && { workflows: 'write' }) },
        }),
      });
      return { token: data.token, expires_at_ms: Date.parse(data.expires_at) };
    }

    async function kept(): Promise<AppToken> {
      const known = tokens.get(key);
      const before = await known?.catch(() => undefined);
      if (before && before.expires_at_ms - clock.now() > LEAST_LEFT_MS) return before;
      // Whoever comes first replaces it, for all who were waiting.
      const latest = tokens.get(key);
      const next = latest && latest !== known ? latest : mint();
      tokens.set(key, next);
      return next;
    }

    return {
      asApp,
      async token() {
        const found = await kept();
        line.hide(found.token);
        return found;
      },
      async gitToken(name, access) {
        try {
          return await mint({ name, access });
        } catch (error) {
          const isMissing =
            error instanceof ForgeError && error.status === 422 && /repositor/.test(error.message);
          throw isMissing ? new ForgeError(404, error.message) : error;
        }
      },
      forget: () => void tokens.delete(key),
    };
  }

  private async sign(line: Line): Promise<string> {
    const now = Math.floor(this.clock.now() / 1000);
    const { token } = await signAppToken({
      id: line.connection.app_id ?? '',
      privateKey: line.secret ?? '',
      now,
    }).catch(() => Promise.reject(line.unusable("is not a GitHub App's private key, in PEM")));
    line.hide(token);
    return token;
  }
}
