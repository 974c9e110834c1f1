import { randomHex } from '@synod/contracts';
import { signIn } from '../api/credentials.ts';
import { askForToken } from '../api/sign-in.ts';

const RETURN_PATH = '/signed-in';
/** Kept for this tab alone, and for one answer, so that a link cannot sign a person in as someone else. */
const ATTEMPT_KEY = 'synod.sign-on';

interface Attempt {
  state: string;
  code_verifier: string;
  /** The page that the person had asked for. */
  href: string;
}

export async function leaveForProvider(authorizationUrl: string): Promise<void> {
  const url = new URL(authorizationUrl);
  const home = new URL(url.searchParams.get('redirect_uri') ?? '').origin;
  if (home !== location.origin) throw new Error(`Single sign-on works only at ${home}.`);
  if (!isSecureContext) throw new Error('Single sign-on needs HTTPS.');

  const attempt: Attempt = { state: randomHex(16), code_verifier: randomHex(32), href: location.href };
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  url.searchParams.set('state', attempt.state);
  url.searchParams.set('code_challenge', await challengeOf(attempt.code_verifier));
  url.searchParams.set('code_challenge_method', 'S256');
  location.assign(url);
}

/** Takes the provider's answer out of the address at once. Undefined on any other page. */
export function returnFromProvider(): Promise<void> | undefined {
  if (location.pathname !== RETURN_PATH) return undefined;
  const answer = new URLSearchParams(location.search);
  const attempt: Attempt | null = JSON.parse(sessionStorage.getItem(ATTEMPT_KEY) ?? 'null');
  sessionStorage.removeItem(ATTEMPT_KEY);
  history.replaceState(null, '', attempt?.href ?? '/');
  return redeem(answer, attempt);
}

async function redeem(answer: URLSearchParams, attempt: Attempt | null): Promise<void> {
  if (attempt?.state !== answer.get('state')) throw new Error('That sign-in was not begun in this tab.');
  const code = answer.get('code');
  const reason = answer.get('error_description') ?? answer.get('error');
  if (!code) throw new Error(`The identity provider did not sign you in: ${reason}`);
  signIn(await askForToken({ code, code_verifier: attempt.code_verifier }), { renewable: true });
}

async function challengeOf(verifier: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier));
  const base64 = btoa(String.fromCharCode(...new Uint8Array(digest)));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}
