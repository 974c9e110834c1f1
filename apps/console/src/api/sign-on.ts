import { type ErrorBody, isRefusal, Refusal, randomHex, unavailable } from '@synod/contracts';
import { currentToken, isRenewable, replaceToken, signIn, signOut } from './credentials.ts';

const RETURN_PATH = '/signed-in';
/** Kept for this tab alone, and for one answer, so that a link cannot sign a person in as someone else. */
const ATTEMPT_KEY = 'synod.sign-on';
/** A token that is refused this soon after it was issued has not expired, and another would fare no better. */
const SHORTEST_LIFE_MS = 1000;

interface Attempt {
  state: string;
  code_verifier: string;
  /** The page that the person had asked for. */
  href: string;
}

/** One of the gateway's sign-in routes, which need no token. With a body, the request is a POST. */
async function askGateway<Answer>(route: 'provider' | 'token', body?: object): Promise<Answer> {
  const answer: (Answer & { error?: ErrorBody }) | null = await fetch(
    `/auth/${route}`,
    body && { method: 'POST', body: JSON.stringify(body) },
  )
    .then((response) => response.json())
    .catch(() => null);
  if (!answer) throw unavailable('Synod did not answer.');
  if (answer.error) throw Refusal.from(answer.error);
  return answer;
}

async function askForToken(grant: { code?: string; code_verifier?: string }): Promise<string> {
  return (await askGateway<{ access_token: string }>('token', grant)).access_token;
}

/** Where a person signs in. Null if the gateway offers no single sign-on. */
export async function askForProvider(): Promise<string | null> {
  return (await askGateway<{ authorization_url: string | null }>('provider')).authorization_url;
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

/** Makes an attempt again when its token has expired and the provider gives another. Otherwise it signs out. */
export async function withRenewal<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let renewedAtMs = -Infinity; ; renewedAtMs = performance.now()) {
    const token = currentToken();
    try {
      return await attempt();
    } catch (error) {
      if (!isRefusal(error, 'auth.required') || !token) throw error;
      if (performance.now() - renewedAtMs > SHORTEST_LIFE_MS && (await renew(token))) continue;
      if (token === currentToken()) signOut({ refused: true });
      throw error;
    }
  }
}

/** A provider may take each refresh token only once, so calls and tabs take turns. */
async function renew(expired: string): Promise<boolean> {
  if (!isRenewable()) return false;
  return navigator.locks.request('synod.renewal', async () => {
    try {
      if (currentToken() === expired) replaceToken(await askForToken({}));
      return isRenewable();
    } catch (error) {
      if (isRefusal(error, 'auth.required', 'auth.forbidden', 'not_found')) return false;
      throw error;
    }
  });
}
