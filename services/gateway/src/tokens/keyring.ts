import { notFound, type TokenEvent, tokenStream, type WorkBinding } from '@synod/contracts';
import {
  type Aggregate,
  type Environment,
  type EventOrigin,
  fromStore,
  type Repository,
} from '@synod/eventing';

/** The key of an organisation's only token stream. */
export const KEYRING_KEY = 'keyring';
const TOKEN_BYTES = 512;
const NO_STORE = '';

/** A record is replaced, never changed, so it may be handed out. */
export type StoredToken = Readonly<
  Omit<Extract<TokenEvent, { type: 'TokenCreated' }>, 'type'> & {
    work?: WorkBinding;
    created_at_ms: number;
    revoked_at_ms: number | null;
  }
>;

/** An organisation's tokens by id, oldest first. */
export type Keyring = Map<string, StoredToken>;
export type Keyrings = Repository<Keyring, TokenEvent>;

export const keyring: Aggregate<Keyring, TokenEvent> = {
  kind: tokenStream,
  initial: () => new Map(),
  evolve,
  weigh: (tokens) => (tokens.size + 1) * TOKEN_BYTES,
};

function evolve(tokens: Keyring, event: TokenEvent, { at_ms }: EventOrigin): Keyring {
  switch (event.type) {
    case 'TokenCreated': {
      const { type, ...token } = event;
      return tokens.set(token.token_id, { ...token, created_at_ms: at_ms, revoked_at_ms: null });
    }
    case 'TokenBound':
      return tokens.set(event.token_id, { ...tokenIn(tokens, event.token_id), work: event.work });
    case 'TokenRevoked':
      return tokens.set(event.token_id, { ...tokenIn(tokens, event.token_id), revoked_at_ms: at_ms });
    case 'TokensSuspended':
      return bindAll(tokens, NO_STORE);
    case 'TokensResumed':
      return bindAll(tokens, event.store_id);
  }
}

function bindAll(tokens: Keyring, store_id: string): Keyring {
  for (const [id, token] of tokens) tokens.set(id, { ...token, store_id });
  return tokens;
}

export function tokenIn(tokens: Keyring, tokenId: string): StoredToken {
  const token = tokens.get(tokenId);
  if (!token) throw notFound('token', tokenId, 'admin.list_tokens gives the ids.');
  return token;
}

export function revoke(tokens: Keyring, tokenId: string): TokenEvent[] {
  return tokenIn(tokens, tokenId).revoked_at_ms === null ? [{ type: 'TokenRevoked', token_id: tokenId }] : [];
}

/** For a list that may come from a later state of the keyring, or be of several organisations. */
export function revokeKnown(tokens: Keyring, tokenIds: string[]): TokenEvent[] {
  return [...new Set(tokenIds)].filter((id) => tokens.has(id)).flatMap((id) => revoke(tokens, id));
}

export async function orgsWithTokens({ events, log }: Environment): Promise<string[]> {
  const orgs = new Set<string>();
  for (let cursor: string | undefined, more = true; more; ) {
    const scan = await fromStore(log, events.scan(tokenStream.category, cursor));
    for (const { org } of scan.heads) orgs.add(org);
    ({ cursor, more } = scan);
  }
  return [...orgs];
}
