import { SynodClient } from '@synod/client';
import {
  CLI_SIGN_IN_PATH,
  type CliSignIn,
  cliSignIn,
  type ErrorBody,
  isRefusal,
  Refusal,
  unavailable,
  whoami,
} from '@synod/contracts';
import { CommandError, exitCodes, messageOf } from '../command-error.ts';
import { defaultDataOf } from '../invocation.ts';
import { DataFolder } from '../local/data-folder.ts';
import { gatewayUrl, LoginFile } from '../login/logins.ts';
import { type Invitation, revoke, signIn } from '../login/provider.ts';
import { readSettings } from '../settings.ts';
import type { Context } from './context.ts';

export async function login(context: Context, url: string | undefined): Promise<void> {
  const { stop, variables } = context.invocation;
  const file = loginFileOf(context, url);
  const plan = await planAt(file.url, stop);
  const tokens = await signIn(plan, (invitation) => context.err.print(linesOf(invitation)), stop);
  // A token that Synod refuses is not kept, and leaves an earlier sign-in as it was.
  const me = await new SynodClient({ url: file.url, token: tokens.access_token }).call(
    whoami,
    {},
    { signal: stop },
  );
  await file.change(async () => ({ plan, ...tokens }));

  const { SYNOD_URL, SYNOD_TOKEN, SYNOD_TOKEN_FILE } = readSettings(variables);
  const isNamed = SYNOD_URL?.startsWith('http') && gatewayUrl(SYNOD_URL) === file.url;
  context.answer(me, () => [
    `Signed in to ${file.url} as ${me.principal}, with the roles ${me.roles.join(', ')}.`,
    ...(me.notice ? [me.notice] : []),
    ...(isNamed ? [] : [`To use it, set SYNOD_URL=${file.url}`]),
    ...(SYNOD_TOKEN || SYNOD_TOKEN_FILE ? ['Unset SYNOD_TOKEN and SYNOD_TOKEN_FILE, which come first.'] : []),
  ]);
}

/** The tokens leave this machine also when the provider is away. */
export async function logout(context: Context, url: string | undefined): Promise<void> {
  const file = loginFileOf(context, url);
  let ended = await file.read();
  if (!ended)
    return context.answer({ signed_out: false, revoked: false }, () => [
      `You are not signed in to ${file.url}.`,
    ]);
  await file.change(async (kept) => {
    ended = kept ?? ended;
    return undefined;
  });
  const { plan, refresh_token } = ended;
  const revoked =
    refresh_token !== undefined &&
    (await revoke(plan, refresh_token).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      context.err.print([error.message]);
      return false;
    }));
  context.answer({ signed_out: true, revoked }, () => [
    `Signed out of ${file.url}.`,
    ...(refresh_token && !revoked
      ? ['The identity provider has not revoked the sign-in. End it there.']
      : []),
  ]);
}

function loginFileOf({ invocation }: Context, url = readSettings(invocation.variables).SYNOD_URL): LoginFile {
  if (url) return new LoginFile(new DataFolder(defaultDataOf(invocation)), url);
  throw new CommandError(
    "Give the gateway's URL, or set SYNOD_URL. The local server needs no sign-in.",
    exitCodes.usage,
  );
}

async function planAt(url: string, signal: AbortSignal): Promise<CliSignIn> {
  const response = await fetch(url + CLI_SIGN_IN_PATH, { signal }).catch((error: Error) => {
    throw unavailable(`Synod did not answer at ${url}: ${messageOf(error.cause ?? error)}.`);
  });
  const body = (await response.json().catch(() => undefined)) as { error?: ErrorBody } | undefined;
  const { data } = cliSignIn.safeParse(body);
  if (data) return data;
  if (body?.error?.hint) throw Refusal.from(body.error);
  throw new CommandError(
    `${url} is not a Synod gateway that offers synod login (HTTP status ${response.status}).`,
  );
}

function linesOf({ verification_uri, verification_uri_complete, user_code }: Invitation): string[] {
  return verification_uri_complete
    ? [`Open ${verification_uri_complete}`, `and confirm that it shows the code ${user_code}.`]
    : [`Open ${verification_uri}`, `and enter the code ${user_code}.`];
}
