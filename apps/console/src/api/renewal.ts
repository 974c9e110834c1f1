import { isRefusal } from '@synod/contracts';
import { currentToken, isRenewable, replaceToken, signOut } from './credentials.ts';
import { askForToken } from './sign-in.ts';

/** A token that is refused this soon after it was issued has not expired, and another would fare no better. */
const SHORTEST_LIFE_MS = 1000;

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
