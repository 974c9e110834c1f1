import {
  type Connection,
  type ConnectionEvent,
  type ConnectionType,
  type ConnectionUser,
  type ConnectionView,
  canonicalJson,
  connectionStream,
  type Input,
  isoTime,
  limitExceeded,
  limits,
  matchesPattern,
  notFound,
  type putConnection,
  Refusal,
} from '@synod/contracts';
import type { Aggregate } from '@synod/eventing';

/** By key. An entry is replaced and never changed, so readers may keep it. */
export type ConnectionsState = Map<string, ConnectionView>;

export const connectionsAggregate: Aggregate<ConnectionsState, ConnectionEvent> = {
  kind: connectionStream,
  initial: () => new Map(),
  evolve(state, event, { at_ms, actor }) {
    switch (event.type) {
      case 'ConnectionPut': {
        const updated = { updated_at: isoTime(at_ms), updated_by: actor.principal };
        return state.set(event.connection.key, { ...event.connection, ...updated });
      }
      case 'ConnectionDeleted':
        state.delete(event.key);
        return state;
    }
  },
  weigh: ({ size }) => 1 + size * 1000,
};

function invalid(message: string, hint: string): Refusal {
  return new Refusal('input.invalid', message, hint);
}

/** It never quotes the address, in which a caller may have put a credential by mistake. */
function checkAddress({ type, url, secret, auth_header }: Input<typeof putConnection>): void {
  if (type === 'slack') {
    if (secret !== undefined && url === undefined && auth_header === undefined) return;
    throw invalid(
      'A slack connection has a secret, and neither url nor auth_header.',
      "Whoever knows an incoming webhook's address can post with it. Keep it as a secret, and give that secret's name.",
    );
  }
  const parsed = url !== undefined && /^https?:\/\/\S+$/i.test(url) ? URL.parse(url) : null;
  if (!parsed)
    throw invalid('url must be an http:// or https:// URL.', 'Give one such as https://example.com/api.');
  if (parsed.username || parsed.password || /[?#]/.test(parsed.href)) {
    throw invalid(
      'url must have no user name, password, query or fragment.',
      "It is stored and shown. Keep a credential as a secret, and give a query in the node's settings.",
    );
  }
  if (auth_header !== undefined && secret === undefined)
    throw invalid('auth_header is given without secret.', 'Name the secret that the header is to carry.');
}

function checkForge({
  type,
  url = '',
  secret,
  auth_header,
  app_id,
  poll_sec,
}: Input<typeof putConnection>): void {
  const isForge = type !== 'http' && type !== 'slack';
  if (poll_sec !== undefined && !isForge)
    throw invalid("Only a forge's connection has poll_sec.", 'Remove it.');
  if (app_id !== undefined && (type !== 'github' || secret === undefined || auth_header !== undefined))
    throw invalid(
      'app_id goes with the type github and a secret, and without auth_header.',
      "Name the secret that holds the App's private key.",
    );
  if (isForge && /\/api\/v\d\/?$|^https:\/\/api\.github\.com/i.test(url))
    throw invalid(
      "A forge's url is not that of its API.",
      'Give the address that people browse, such as https://github.com.',
    );
}

export function decidePut(state: ConnectionsState, input: Input<typeof putConnection>): ConnectionEvent[] {
  checkAddress(input);
  checkForge(input);
  const connection: Connection = {
    key: input.key,
    type: input.type,
    url: input.url ?? null,
    secret: input.secret ?? null,
    auth_header: input.auth_header ?? null,
    team: input.team ?? null,
    harnesses: [...new Set(input.harnesses)],
    max_calls_per_min: input.max_calls_per_min ?? null,
    app_id: input.app_id?.toString() ?? null,
    poll_sec: input.poll_sec ?? null,
  };
  const before = state.get(input.key);
  if (!before && state.size >= limits.connections.max)
    throw limitExceeded('connections', 'The number of connections');
  const isSame = before && canonicalJson({ ...before, ...connection }) === canonicalJson(before);
  return isSame ? [] : [{ type: 'ConnectionPut', connection }];
}

export function decideDelete(state: ConnectionsState, key: string): ConnectionEvent[] {
  findConnection(state, key);
  return [{ type: 'ConnectionDeleted', key }];
}

function noSuchConnection(key: string): Refusal {
  return notFound('connection', key, 'connection.list shows the connections, and connection.put makes one.');
}

export function findConnection(state: ConnectionsState, key: string): ConnectionView {
  const found = state.get(key);
  if (!found) throw noSuchConnection(key);
  return found;
}

/** What a connection is wanted for. */
export interface Use {
  types?: readonly ConnectionType[];
  /** The run that calls. Left out for what an admin has set up, such as a subscription. */
  user?: ConnectionUser;
  /** Whose it is, for what is no run. Null for the whole organisation's. */
  team?: string | null;
}

export function checkUse(
  { key, type, team, harnesses }: Connection,
  { types, user, team: forTeam = user?.team }: Use,
): void {
  if (forTeam !== undefined && team !== null && team !== forTeam) throw noSuchConnection(key);
  if (types && !types.includes(type)) {
    const message = `The connection "${key}" has the type ${type}, and this needs ${types.join(' or ')}.`;
    throw new Refusal('connection.forbidden', message, 'Name another connection.');
  }
  if (!user || user.by_approver || harnesses.some((listed) => matchesPattern(listed, user.harness_key)))
    return;
  throw new Refusal(
    'connection.forbidden',
    `The connection "${key}" does not serve "${user.harness_key}": it does not list that harness, and no approver published this version.`,
    "Have an admin add it to the connection's harnesses, or have an approver publish it and start a new run.",
  );
}
