import { Refusal } from '@synod/contracts';

export function authRequired(message: string): Refusal {
  return new Refusal(
    'auth.required',
    message,
    'Send the header "Authorization: Bearer <token>". An admin makes tokens with admin.create_token.',
  );
}

export const unknownToken = (): Refusal => authRequired('The bearer token is not known.');
export const expiredToken = (): Refusal => authRequired('The bearer token has expired.');

export function suspendedToken(): Refusal {
  return new Refusal(
    'auth.required',
    'The bearer token is suspended, as API tokens are after a restore from a backup.',
    'An admin must revoke again what was revoked since the backup, and then run synod tokens resume.',
  );
}
