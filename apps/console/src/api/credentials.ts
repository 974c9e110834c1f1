import { forgetAll } from './kept.ts';
import { Store, useStore } from './store.ts';

// The token is kept for this origin, so that links open in new tabs.
const KEY = 'synod.token';
/** Set only after single sign-on. It is apart from the first token, since a change of that one means another person. */
const RENEWED_KEY = 'synod.renewed-token';
/** Changes when the person signs out, which tells the other tabs to drop their unsent text. */
const LEFT_KEY = 'synod.signed-out';

export interface Credentials {
  token: string | null;
  /** The server has refused the last token. */
  refused: boolean;
}

const credentials = new Store<Credentials>({ token: null, refused: false });

export function startSignIn(): void {
  const readKept = (): void => credentials.set({ token: localStorage.getItem(KEY), refused: false });
  readKept();
  addEventListener('storage', ({ key }) => {
    if (key === LEFT_KEY) forgetAll();
    if (key === KEY || key === null) readKept();
  });
}

export function signIn(text: string, { renewable = false } = {}): void {
  const token = text.trim().replace(/^Bearer\s+/i, '');
  // Anything else cannot be sent in a header.
  if (/^[!-~]+$/.test(token)) {
    if (renewable) localStorage.setItem(RENEWED_KEY, token);
    else endRenewals();
    localStorage.setItem(KEY, token);
    credentials.set({ token, refused: false });
  } else signOut({ refused: true });
}

export function signOut({ refused = false } = {}): void {
  endRenewals();
  localStorage.removeItem(KEY);
  if (!refused) {
    forgetAll();
    localStorage.setItem(LEFT_KEY, String(Date.now()));
  }
  credentials.set({ token: null, refused });
}

export function currentToken(): string {
  return localStorage.getItem(RENEWED_KEY) ?? credentials.get().token ?? '';
}

export function isRenewable(): boolean {
  return localStorage.getItem(RENEWED_KEY) !== null;
}

/** Every tab uses it from its next call on, and keeps what it shows. */
export function replaceToken(token: string): void {
  if (isRenewable()) localStorage.setItem(RENEWED_KEY, token);
}

/** Only the gateway can delete the cookie that holds the refresh token. */
function endRenewals(): void {
  if (isRenewable()) fetch('/auth/sign-out', { method: 'POST', keepalive: true }).catch(() => {});
  localStorage.removeItem(RENEWED_KEY);
}

export const onCredentialsChange = credentials.subscribe;

export function useCredentials(): Credentials {
  return useStore(credentials);
}
