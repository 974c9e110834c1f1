import { isRefusal } from '@synod/contracts';
import { client } from './client.ts';
import { currentToken, signIn } from './credentials.ts';
import { declarations } from './operations.ts';
import { report } from './reports.ts';

/** A link signs in with `#token=…`. A fragment never reaches a server, and is taken out of the address at once. */
async function takeToken(): Promise<void> {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null) return;
  history.replaceState(null, '', location.pathname + location.search);
  if (token === currentToken()) return;
  try {
    // An old link must not end a good sign-in.
    if (currentToken()) await client(token).call(declarations.whoami.name);
    signIn(token);
  } catch (error) {
    const reason = isRefusal(error, 'auth.required')
      ? 'Its token is unknown, expired or revoked.'
      : 'Its token could not be checked.';
    const refusal = new Error(`${reason} You are signed in as before.`);
    report({ intent: 'link', sender: 'link', what: 'sign in with that link', error: refusal });
  }
}

export function signInFromLinks(): void {
  void takeToken();
  addEventListener('hashchange', takeToken);
}
