import {
  type Call,
  type Caller,
  createToken,
  type Input,
  isBound,
  isoTime,
  listTokens,
  notFound,
  type Output,
  Refusal,
  resumeTokens,
  revokeToken,
  suspendTokens,
  type TokenSummary,
} from '@synod/contracts';
import { authorOf, type Environment, handle, type Route, sha256 } from '@synod/eventing';
import { type Custodian, isSuspended, type Store } from './custody.ts';
import { isFirstAdmin } from './first-admin.ts';
import {
  KEYRING_KEY,
  type Keyrings,
  orgsWithTokens,
  revoke,
  revokeKnown,
  type StoredToken,
  tokenIn,
} from './keyring.ts';
import { mintToken, orgOfTokenId } from './token-text.ts';

interface Parts {
  env: Environment;
  keyrings: Keyrings;
  custodian: Custodian;
}

export function adminRoutes(parts: Parts): Route[] {
  return [
    handle(createToken, (input, call) => create(parts, input, call)),
    handle(listTokens, (input, call) => list(parts, input, call)),
    handle(revokeToken, (input, call) => revokeById(parts, input, call)),
    handle(suspendTokens, (input, call) => suspend(parts, input, call)),
    handle(resumeTokens, (input, call) => resume(parts, input, call)),
  ];
}

async function create(
  { keyrings, custodian }: Parts,
  { name, roles, groups, work = {}, expires_in_sec, ...input }: Input<typeof createToken>,
  call: Call,
): Promise<Output<typeof createToken>> {
  const org = managedOrg(call.caller, input.org);
  const store = await custodian.store();
  const { token_id, token } = mintToken(org, call.key);
  return keyrings.execute({
    ...commandOf(org, call),
    decide: (_tokens, nowMs) => [
      {
        type: 'TokenCreated',
        token_id,
        name,
        roles: [...new Set(roles)],
        groups: [...new Set(groups)],
        token_hash: sha256(token),
        expires_at_ms: expires_in_sec === undefined ? null : nowMs + expires_in_sec * 1000,
        store_id: store.store_id,
      },
      ...(isBound(work) ? [{ type: 'TokenBound' as const, token_id, work }] : []),
    ],
    answer: (tokens) => ({ ...summarise(org, store, tokenIn(tokens, token_id)), token }),
  });
}

async function list(
  { keyrings, custodian }: Parts,
  { limit, cursor, ...input }: Input<typeof listTokens>,
  call: Call,
): Promise<Output<typeof listTokens>> {
  const org = managedOrg(call.caller, input.org);
  const store = await custodian.store();
  const newestFirst = await keyrings.read(org, KEYRING_KEY, (tokens) => [...tokens.values()].reverse());
  const start = newestFirst.findIndex((token) => token.token_id === cursor) + 1;
  if (cursor !== undefined && start === 0) {
    throw new Refusal('input.invalid', 'The cursor is not from this list.', 'Start again without a cursor.');
  }
  const tokens = newestFirst.slice(start, start + limit).map((token) => summarise(org, store, token));
  const hasMore = start + limit < newestFirst.length;
  return { tokens, next_cursor: (hasMore && tokens.at(-1)?.token_id) || null };
}

async function revokeById(
  { keyrings, custodian }: Parts,
  { token_id, ...input }: Input<typeof revokeToken>,
  call: Call,
): Promise<TokenSummary> {
  const implied = isFirstAdmin(call.caller) ? orgOfTokenId(token_id) : undefined;
  const org = managedOrg(call.caller, input.org ?? implied);
  const store = await custodian.store();
  return keyrings.execute({
    ...commandOf(org, call),
    decide: (tokens) => revoke(tokens, token_id),
    answer: (tokens) => summarise(org, store, tokenIn(tokens, token_id)),
  });
}

async function suspend(
  { env, keyrings, custodian }: Parts,
  input: Input<typeof suspendTokens>,
  call: Call,
): Promise<Output<typeof suspendTokens>> {
  const store = await custodian.store();
  let suspended = 0;
  for (const org of await managedOrgs(env, call.caller, input.org)) {
    let count = 0;
    await keyrings.execute({
      ...commandOf(org, call),
      decide(tokens) {
        count = [...tokens.values()].filter(
          (one) => one.revoked_at_ms === null && !isSuspended(one, store),
        ).length;
        return count > 0 ? [{ type: 'TokensSuspended' }] : [];
      },
      answer: () => null,
    });
    suspended += count;
  }
  return { suspended };
}

async function resume(
  { env, keyrings, custodian }: Parts,
  input: Input<typeof resumeTokens>,
  call: Call,
): Promise<Output<typeof resumeTokens>> {
  const store = await custodian.store();
  // A misspelt id would otherwise resume the very token that it was meant to keep out.
  const stray = input.revoke.find((id) => orgOfTokenId(id) === undefined);
  if (stray !== undefined)
    throw notFound('token', stray, 'admin.list_tokens gives the ids. Nothing was resumed.');
  const toRevoke = new Set(input.revoke);
  const total = { resumed: 0, revoked: 0 };
  for (const org of await managedOrgs(env, call.caller, input.org)) {
    let [resumed, revoked] = [0, 0];
    await keyrings.execute({
      ...commandOf(org, call),
      decide(tokens) {
        const revocations = revokeKnown(tokens, input.revoke);
        revoked = revocations.length;
        resumed = [...tokens.values()].filter(
          (one) => isSuspended(one, store) && !toRevoke.has(one.token_id),
        ).length;
        return resumed > 0
          ? [...revocations, { type: 'TokensResumed', store_id: store.store_id }]
          : revocations;
      },
      answer: () => null,
    });
    total.resumed += resumed;
    total.revoked += revoked;
  }
  return total;
}

async function managedOrgs(env: Environment, caller: Caller, named: string | undefined): Promise<string[]> {
  return named === undefined && isFirstAdmin(caller) ? orgsWithTokens(env) : [managedOrg(caller, named)];
}

function managedOrg(caller: Caller, named: string = caller.org): string {
  if (named === caller.org || isFirstAdmin(caller)) return named;
  throw new Refusal(
    'auth.forbidden',
    'Only the first admin may manage the tokens of another organisation.',
    "Leave org out, or use the token that the server's SYNOD_ADMIN_TOKEN names.",
  );
}

function commandOf(org: string, call: Call) {
  return { org, key: KEYRING_KEY, ...authorOf(call) };
}

function summarise(org: string, store: Store, token: StoredToken): TokenSummary {
  const { token_id, name, roles, groups, work, created_at_ms, expires_at_ms, revoked_at_ms } = token;
  return {
    token_id,
    name,
    org,
    roles,
    groups,
    work,
    created_at: isoTime(created_at_ms),
    expires_at: expires_at_ms === null ? null : isoTime(expires_at_ms),
    revoked_at: revoked_at_ms === null ? null : isoTime(revoked_at_ms),
    suspended: isSuspended(token, store),
  };
}
