import type { Connection } from '@synod/client';
import { CommandError, exitCodes } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';
import { findLocalServer } from '../local/client.ts';
import { DataFolder } from '../local/data-folder.ts';
import { LoginFile } from '../login/logins.ts';
import { outlastingWait } from '../network/long-waits.ts';
import { clientToken, readSettings, type Settings } from '../settings.ts';

export interface Server extends Connection {
  /** Where the token came from, for when it is refused. */
  tokenSource: string;
  /** Only a local server has one. */
  folder?: DataFolder;
}

type Credential = Pick<Server, 'token' | 'tokenSource'>;

interface Folders {
  data?: string;
  defaultData: string;
}

/** The server of the data folder that is named, or else that at SYNOD_URL, or else that of the usual folder. */
export async function findServer(variables: Invocation['variables'], folders: Folders): Promise<Server> {
  return { ...(await locate(variables, folders)), fetchOptions: outlastingWait };
}

async function locate(variables: Invocation['variables'], { data, defaultData }: Folders): Promise<Server> {
  const settings = readSettings(variables);
  const { SYNOD_URL, SYNOD_ADMIN_TOKEN } = settings;
  if (SYNOD_URL && !data) return remoteServer(SYNOD_URL, settings, defaultData);

  const folder = new DataFolder(data ?? defaultData);
  const url = await findLocalServer(folder);
  if (!url) {
    throw new CommandError(
      `No server is running on ${folder.dir}. Start one with synod dev, or set SYNOD_URL and SYNOD_TOKEN.`,
      exitCodes.unavailable,
    );
  }
  // Beside SYNOD_URL, the token is another server's.
  const given = SYNOD_URL ? undefined : givenToken(settings);
  if (given) return { url, folder, ...given };
  if (SYNOD_ADMIN_TOKEN) return { url, folder, token: SYNOD_ADMIN_TOKEN, tokenSource: 'SYNOD_ADMIN_TOKEN' };
  const token = await folder.read('admin-token');
  if (token) return { url, folder, token, tokenSource: folder.path('admin-token') };
  throw new CommandError(
    `The server on ${folder.dir} keeps no admin token. Set SYNOD_TOKEN, or the SYNOD_ADMIN_TOKEN that it was started with.`,
    exitCodes.notAllowed,
  );
}

function givenToken(settings: Settings): Credential | undefined {
  const tokenSource = (['SYNOD_TOKEN', 'SYNOD_TOKEN_FILE'] as const).find((name) => settings[name]);
  return tokenSource && { token: clientToken(settings), tokenSource };
}

/** A token that is given comes before a sign-in. */
export async function remoteServer(url: string, settings: Settings, defaultData: string): Promise<Server> {
  if (!url.startsWith('http') || !URL.canParse(url))
    throw new CommandError("For this command, SYNOD_URL must be a gateway's http:// or https:// URL.");
  const given = givenToken(settings);
  if (given) return { url, ...given };
  const signedIn = await new LoginFile(new DataFolder(defaultData), url).connection();
  if (signedIn) return { ...signedIn, tokenSource: 'synod login' };
  throw new CommandError(
    'SYNOD_URL is set, but SYNOD_TOKEN is not. Run synod login, or have an admin make a token with synod tokens create.',
    exitCodes.notAllowed,
  );
}
