import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { type Connection, withoutMcpPath } from '@synod/client';
import { type CliSignIn, Refusal } from '@synod/contracts';
import { CommandError } from '../command-error.ts';
import type { DataFolder } from '../local/data-folder.ts';
import type { Tokens } from './provider.ts';

/** Longer than a renewal can take, and than a dead process's lock needs to go stale. */
const LOCK_RETRIES = { retries: 300, factor: 1, minTimeout: 100 };

export interface Login extends Tokens {
  plan: CliSignIn;
}

/** An address as people write it, also with the `/mcp` that their editor has. */
export function gatewayUrl(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new CommandError("For this command, the URL must be a gateway's http:// or https:// URL.");
  return url.origin + withoutMcpPath(url.pathname);
}

/** A person's sign-in to one gateway. It lies in the data folder, which a runner hides from its agents. */
export class LoginFile {
  readonly url: string;
  private readonly name: `login-${string}`;

  constructor(
    private readonly folder: DataFolder,
    url: string,
  ) {
    this.url = gatewayUrl(url);
    this.name = `login-${createHash('sha256').update(this.url).digest('hex').slice(0, 16)}.json`;
  }

  /** A damaged file counts as none, so that signing in again mends it. */
  async read(): Promise<Login | undefined> {
    const text = await this.folder.read(this.name);
    try {
      const login = JSON.parse(text ?? '') as Login;
      return login.access_token && login.plan ? login : undefined;
    } catch {
      return undefined;
    }
  }

  /**
   * Replaces or removes the login. Commands take turns at it, because a provider that rotates refresh tokens ends
   * the whole sign-in when one is used twice.
   */
  async change<Next extends Login | undefined>(
    next: (login: Login | undefined) => Promise<Next>,
  ): Promise<Next> {
    const { lock } = (await import('proper-lockfile')).default;
    await mkdir(this.folder.dir, { recursive: true, mode: 0o700 });
    // The lock counts as compromised after a laptop has slept on it. The change is then still worth storing.
    const unlock = await lock(this.folder.path(this.name), {
      realpath: false,
      retries: LOCK_RETRIES,
      onCompromised() {},
    });
    try {
      const login = await next(await this.read());
      await (login ? this.folder.write(this.name, JSON.stringify(login)) : this.folder.remove(this.name));
      return login;
    } finally {
      await unlock().catch(() => {});
    }
  }

  /** A connection that renews its token, or undefined for someone who has not signed in. */
  async connection(): Promise<Connection | undefined> {
    const first = await this.read();
    if (!first) return undefined;
    let login = first;
    const renew = async (): Promise<void> => {
      // A command that runs for long follows a new sign-in, and a sign-out.
      login = this.present(await this.read());
      if (isDue(login)) login = await this.change((kept) => renewed(this.present(kept)));
    };
    return { url: this.url, token: () => login.access_token, renew };
  }

  private present(login: Login | undefined): Login {
    if (login) return login;
    throw new Refusal('auth.required', `You have signed out of ${this.url}.`, 'Run synod login.');
  }
}

function isDue({ refresh_token, renew_at_ms = Infinity }: Login): boolean {
  return refresh_token !== undefined && renew_at_ms <= Date.now();
}

/** Another command may have renewed it during the wait for the lock. */
async function renewed(login: Login): Promise<Login> {
  if (!isDue(login)) return login;
  const { refresh } = await import('./provider.ts');
  return { plan: login.plan, ...(await refresh(login.plan, login.refresh_token as string)) };
}
