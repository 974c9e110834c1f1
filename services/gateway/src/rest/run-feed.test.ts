import { EventEmitter, once } from 'node:events';
import { createToken, listEvents, revokeToken } from '@synod/contracts';
import { handle, serve } from '@synod/eventing';
import { expect, test, vi } from 'vitest';
import { ADMIN_TOKEN, deferred, openGateway, openRig } from '../testing/rig.ts';
import { FRESH_MS } from '../tokens/keyring-cache.ts';
import { BATCH_BYTES, PAGES_AT_ONCE } from './run-feed.ts';

const PAGE = 2;

/** A gateway, and a peer on its bus that serves one run's history in small pages. */
async function openFeed(length, options = {}) {
  const rig = await openRig();
  const run = { length, status: 'running' };
  const changes = new EventEmitter();
  const route = handle(listEvents, async ({ after_seq, wait_ms }, _call, { gone }) => {
    if (wait_ms && after_seq === run.length) await once(changes, 'change', { signal: gone });
    const last = Math.min(after_seq + PAGE, run.length);
    const events = Array.from({ length: last - after_seq }, (_, n) => ({ seq: after_seq + n + 1 }));
    return { events, run_status: run.status, next_cursor: last < run.length ? String(last) : null };
  });
  await serve(rig.env, 'orchestrator', [route]);
  const gateway = await openGateway(rig.env, options);
  const append = (status = 'running') => {
    Object.assign(run, { length: run.length + 1, status });
    changes.emit('change');
  };
  const get = (headers) =>
    fetch(`${gateway.url}/v1/runs/r/events`, {
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
    });
  return { ...rig, ...gateway, append, get };
}

test('a feed goes on after Last-Event-ID, and ends only when all is sent', async () => {
  const { get, append } = await openFeed(3);
  append('completed');
  expect(await (await get({ 'last-event-id': '1' })).text()).toBe(
    `${[2, 3, 4].map((seq) => `id: ${seq}\ndata: {"seq":${seq}}\n\n`).join('')}event: end\ndata: {"run_status":"completed"}\n\n`,
  );
});

test('a client whose connection breaks still gets each event once', async () => {
  const { admin, server, append } = await openFeed(3);
  const seen = [];
  for await (const { seq } of admin.events('r')) {
    seen.push(seq);
    if (seq < 3 || seq > 4) continue;
    server.closeAllConnections();
    append(seq === 4 ? 'completed' : 'running');
  }
  expect(seen).toEqual([1, 2, 3, 4, 5]);
});

test('a feed sends nothing more once its token is revoked', async () => {
  const { admin, as, append, advance } = await openFeed(1);
  const { token, token_id } = await admin.call(createToken, { name: 'v', roles: ['viewer'] });
  const feed = as(token).events('r');
  await feed.next();
  await admin.call(revokeToken, { token_id });
  advance(FRESH_MS);
  append();
  await expect(feed.next()).rejects.toMatchObject({ code: 'auth.required' });
});

test('a stop ends a quiet feed at once, telling its client to come back', async () => {
  const { get, stop } = await openFeed(0);
  const response = await get();
  await stop();
  expect(await response.text()).toMatch(
    /^: keep-alive\n\n.*event: refusal\ndata: {"error":{"code":"unavailable"/s,
  );
});

test('aborting ends an iteration that is waiting', async () => {
  const { admin } = await openFeed(1);
  const caller = new AbortController();
  const feed = admin.events('r', { signal: caller.signal });
  await feed.next();
  const next = feed.next();
  caller.abort();
  await expect(next).rejects.toMatchObject({ name: 'AbortError' });
});

test('a feed counts as one wait for as long as it is open', async () => {
  const { get, append } = await openFeed(0, { allowance: { waits: 1 } });
  const first = await get();
  expect((await get()).status).toBe(429);
  append('completed');
  expect(await first.text()).toContain('event: end');
  expect((await get()).status).toBe(200);
});

test('large events are each sent once, and few of them are read at a time', async () => {
  const { env } = await openRig();
  const history = Array.from({ length: 40 }, (_, n) => ({ seq: n + 1, text: 'é'.repeat(BATCH_BYTES / 2) }));
  const limits = [];
  const route = handle(listEvents, async ({ after_seq, limit }) => {
    limits.push(limit);
    const events = history.slice(after_seq, after_seq + limit);
    return {
      events,
      run_status: 'completed',
      next_cursor: events.at(-1).seq < history.length ? 'more' : null,
    };
  });
  await serve(env, 'orchestrator', [route]);
  const seen = [];
  for await (const event of (await openGateway(env)).admin.events('r')) seen.push(event);
  expect(seen).toEqual(history);
  expect(new Set(limits.slice(1))).toEqual(new Set([2]));
});

test("an organisation's feeds take turns to read, and hold up nobody else's", async () => {
  const { env } = await openRig();
  const release = deferred();
  let reads = 0;
  const route = handle(listEvents, async (_input, { caller }) => {
    if (caller.org === 'default' && ++reads) await release.promise;
    return { events: [], run_status: 'completed', next_cursor: null };
  });
  await serve(env, 'orchestrator', [route]);
  const { admin, as, server } = await openGateway(env);
  const { token } = await admin.call(createToken, { name: 'v', org: 'acme', roles: ['viewer'] });
  const arrived = vi.fn();
  server.on('request', arrived);
  const feeds = Array.from({ length: 3 * PAGES_AT_ONCE }, () => admin.events('r').next());
  while (arrived.mock.calls.length < feeds.length) await once(server, 'request');

  expect(await as(token).events('r').next()).toMatchObject({ done: true });
  expect(reads).toBe(PAGES_AT_ONCE);
  release.resolve();
  await Promise.all(feeds);
  expect(reads).toBe(feeds.length);
});
