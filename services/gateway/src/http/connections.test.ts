import { once } from 'node:events';
import { request } from 'node:http';
import { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { artifactIdOf, getArtifact, getRun, listEvents, newKey } from '@synod/contracts';
import { handle, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN, openGateway } from '../testing/rig.ts';
import { Connection, STALL_LIMIT_MS, STALLED_BYTES, SWEEP_GAP_MS } from './connections.ts';

const MiB = 1024 * 1024;
/** More than the kernel's buffers take. */
const LARGE = 16 * MiB;
const artifact_id = artifactIdOf(newKey(0));
const toolCall = (bytes, id = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name: getRun.name, arguments: { run_id: `bytes-${bytes}` } },
});

/** A gateway before a run that is as large as its id says, and whose history never ends. */
async function open() {
  const env = await openTestEnvironment();
  await serve(env, 'orchestrator', [
    handle(getRun, async ({ run_id }) => ({ text: 'x'.repeat(Number(run_id.split('-')[1])) })),
    handle(listEvents, async ({ after_seq }) => ({
      events: [{ seq: after_seq + 1, text: 'x'.repeat(MiB) }],
      run_status: 'running',
      next_cursor: 'more',
    })),
    handle(getArtifact, async () => {
      await env.blobs.put({ org: 'default', id: artifact_id }, Buffer.alloc(LARGE));
      return { artifact_id, name: 'a', media_type: 'text/plain', size: LARGE };
    }),
  ]);
  const { url, server } = await openGateway(env);

  /** Resolves when the gateway has more for this client than the kernel will take. */
  async function unread(path, body?) {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const call = request(url + path, { method: body ? 'POST' : 'GET', headers, agent: false });
    call.on('error', () => {}).end(JSON.stringify(body));
    onTestFinished(() => void call.destroy());
    const [[socket], [response]] = await Promise.all([once(server, 'connection'), once(call, 'response')]);
    do await nextTurn();
    while (socket.writableLength === 0);
    return { socket, response };
  }
  async function pass(ms) {
    for (let passed = 0; passed < ms; passed += SWEEP_GAP_MS) {
      env.clock.advance(SWEEP_GAP_MS);
      await nextTurn();
    }
  }
  return { unread, pass };
}

test.each([
  ['an answer', '/v1/council.get_run', { run_id: `bytes-${LARGE}` }],
  ["a tool's result", '/mcp', toolCall(LARGE / 2)],
  ['a batch', '/mcp', [toolCall(LARGE / 2)]],
  ['a feed', '/v1/runs/r/events', undefined],
  ['a download', `/v1/artifacts/${artifact_id}/content`, undefined],
])('a client that does not read %s is dropped, though not before the limit', async (_name, path, body) => {
  const { unread, pass } = await open();
  const { socket } = await unread(path, body);
  await pass(STALL_LIMIT_MS - SWEEP_GAP_MS);
  expect(socket.destroyed).toBe(false);
  // The kernel may find room for a little more, which starts the count again.
  while (!socket.destroyed) await pass(STALL_LIMIT_MS);
});

test('a client that reads slowly gets all of its answer, however long that takes', async () => {
  const { unread, pass } = await open();
  const { response, socket } = await unread('/v1/council.get_run', { run_id: `bytes-${LARGE}` });
  const pieces = [];
  let sentBytes = 0;
  for await (const piece of response) {
    pieces.push(piece);
    if (socket.bytesWritten - sentBytes < 2 * MiB) continue;
    await pass(STALL_LIMIT_MS - SWEEP_GAP_MS);
    // What the kernel took during this pause is no progress for the next.
    sentBytes = socket.bytesWritten;
  }
  expect(JSON.parse(Buffer.concat(pieces)).text).toHaveLength(LARGE);
});

test('when stalled clients hold too much, those that hold most are dropped early', async () => {
  const { unread, pass } = await open();
  const modest = await unread('/v1/council.get_run', { run_id: `bytes-${LARGE}` });
  const batch = [1, 2, 3, 4].map((id) => toolCall(STALLED_BYTES / 8, id));
  const greedy = await unread('/mcp', batch);
  await pass(STALL_LIMIT_MS - SWEEP_GAP_MS);
  expect([modest.socket.destroyed, greedy.socket.destroyed]).toEqual([false, true]);
  expect((await json(modest.response)).text).toHaveLength(LARGE);
});

test('a client has gone as soon as it has closed its side', () => {
  const { socket, gone } = new Connection(new Socket());
  expect(gone.aborted).toBe(false);
  socket.emit('end');
  expect(gone.aborted).toBe(true);
});
