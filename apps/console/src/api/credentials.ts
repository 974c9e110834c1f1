import { useSyncExternalStore } from 'react';

// The token is kept for this origin, so that links open in new tabs.
const KEY = 'synod.token';
/** Set only after single sign-on. It is apart from the first token, since a change of that one means another person. */
const RENEWED_KEY = 'synod.renewed-token';

export interface Credentials {
  token: string | null;
  /** The server has refused the last token. */
  refused: boolean;
}

let current: Credentials = { token: null, refused: false };
const listeners = new Set<() => void>();

function announce(next: Credentials): void {
  current = next;
  for (const listener of listeners) listener();
}

/** A link signs in with `#token=…`. A fragment never reaches a server, and is taken out of the address at once. */
function takeTokenFromLink(): void {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null) return;
  history.replaceState(null, '', location.pathname + location.search);
  signIn(token);
}

export function startSignIn(): void {
  const readKept = (): void => announce({ token: localStorage.getItem(KEY), refused: false });
  readKept();
  takeTokenFromLink();
  addEventListener('hashchange', takeTokenFromLink);
  addEventListener('storage', ({ key }) => (key === KEY || key === null) && readKept());
}

export function signIn(text: string, { renewable = false } = {}): void {
  const token = text.trim().replace(/^Bearer\s+/i, '');
  // Anything else cannot be sent in a header.
  if (/^[!-~]+$/.test(token)) {
    if (renewable) localStorage.setItem(RENEWED_KEY, token);
    else endRenewals();
    localStorage.setItem(KEY, token);
    announce({ token, refused: false });
  } else signOut({ refused: true });
}

export function signOut({ refused = false } = {}): void {
  endRenewals();
  localStorage.removeItem(KEY);
  announce({ token: null, refused });
}

export function currentToken(): string {
  return localStorage.getItem(RENEWED_KEY) ?? current.token ?? '';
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

export function onCredentialsChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCredentials(): Credentials {
  return useSyncExternalStore(onCredentialsChange, () => current);
}
