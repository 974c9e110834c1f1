import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { sha256 } from '../digest.ts';
import { jsonOf, written } from '../written.ts';
import { closedAfterTest, onBothBackings } from './testing/backings.ts';
import { awkward, commitOf, largeText, MiB, newStream } from './testing/samples.ts';
import { aborted, deferred, eventually, outcomeOf, patiently, waitingHandler } from './testing/signals.ts';

onBothBackings((subject) => {
  const serve = async (handler, service = 'builder') =>
    closedAfterTest(await subject.backing.bus.serve(service, handler));
  const request = (message, options = {}, service = 'builder') =>
    subject.other.bus.request(service, message, { ...patiently, ...options });
  const affinities = Array.from({ length: 90 }, (_, index) => `run${index}`);
  const spread = () => Promise.all(affinities.map((affinity) => request(null, { affinity })));

  test('a request and its reply are copied as JSON', async () => {
    const kept = { awkward };
    await serve(async (message) => ({ kept, isDate: message.at instanceof Date, message }));
    const reply = await request({ awkward, at: new Date(0), nothing: undefined });
    expect(JSON.stringify(reply)).toBe(
      JSON.stringify({ kept, isDate: false, message: { awkward, at: new Date(0) } }),
    );
    expect(reply.kept).not.toBe(kept);
  });

  test("a reply's written part stays unread behind the gateway, and a client reads all of it", async () => {
    const part = { text: largeText(2 * MiB) };
    await serve(async () => ({ awkward, part: written(part) }));
    await serve(() => request(null), 'gateway');
    const behind = await request(null);
    expect(behind.part.text).toBeUndefined();
    expect(jsonOf(behind).toString()).toBe(JSON.stringify({ awkward, part }));
    expect((await request(null, {}, 'gateway')).part).toEqual(part);
  });

  test('a process that asks itself gets a copy, after the notices that its handler published', async () => {
    const { bus } = subject.backing;
    const [commit, kept, heard] = [commitOf(newStream(), 1), { awkward }, []];
    closedAfterTest(bus.watch(commit, (notice) => heard.push(notice)));
    await serve(async () => bus.publish(commit) ?? kept);
    const reply = await bus.request('builder', null, patiently);
    expect(heard).toEqual([commit]);
    expect(JSON.stringify(reply)).toBe(JSON.stringify(kept));
    expect(reply).not.toBe(kept);
    await bus.ping();
    expect(heard).toHaveLength(1);
  });

  test('a process that has a replica of its own picks the same replicas as any other', async () => {
    await serve(async () => 'own');
    closedAfterTest(await subject.other.bus.serve('builder', async () => 'other'));
    const spreadFrom = ({ bus }) =>
      Promise.all(affinities.map((affinity) => bus.request('builder', null, { ...patiently, affinity })));
    await eventually(async () => new Set(await spreadFrom(subject.backing)).size).toBe(2);
    await eventually(() => spreadFrom(subject.other)).toEqual(await spreadFrom(subject.backing));
  });

  test('each of many requests at once is delivered once, and gets its own reply', async () => {
    const seen = [];
    const handler = async (number) => (seen.push(number) ? -number : 0);
    await Promise.all([serve(handler), serve(handler)]);
    const numbers = Array.from({ length: 500 }, (_, index) => index + 1);
    const replies = await Promise.all(numbers.map((number) => request(number, { affinity: String(number) })));
    expect(replies).toEqual(numbers.map((number) => -number));
    expect(seen.sort((a, b) => a - b)).toEqual(numbers);
  });

  test('40 MiB travel each way, twice at once', async () => {
    const text = largeText(40 * MiB);
    await serve(async (message) => message);
    const replies = await Promise.all([request(text), request(text)]);
    expect(replies.map(sha256)).toEqual([sha256(text), sha256(text)]);
  });

  test('messages around the largest that NATS takes arrive whole', async () => {
    await serve(async (message) => message);
    for (let length = MiB - 5; length <= MiB; length++)
      expect((await request('x'.repeat(length))).length).toBe(length);
  });

  test('a character survives being cut between two parts', async () => {
    await serve(async (message) => message);
    const text = '€'.repeat(MiB);
    expect(sha256(await request(text))).toBe(sha256(text));
  });

  test('an affinity keeps to its replica, and moves only when that one goes', async () => {
    const [first] = await Promise.all(['a', 'b', 'c'].map((name) => serve(async () => name)));
    await eventually(async () => new Set(await spread()).size).toBe(3);
    const before = await spread();
    expect(await spread()).toEqual(before);
    expect(await subject.backing.bus.request('builder', null, { ...patiently, affinity: 'run0' })).toBe(
      before[0],
    );

    await first.close();
    const after = await spread();
    expect(after).not.toContain('a');
    expect(after.filter((_, index) => before[index] !== 'a')).toEqual(before.filter((name) => name !== 'a'));
  });

  test('a service is unavailable while no replica is up, and answers as soon as one is', async () => {
    await serve(async () => 'builder');
    const ask = () => outcomeOf(request(null, {}, 'leases'));
    expect(await ask()).toBe('unavailable');
    const replica = await serve(async () => 'leases', 'leases');
    expect(await ask()).toBe('leases');
    await replica.close();
    expect(await ask()).toBe('unavailable');
  });

  test("when the time is over, the request is unavailable and the handler's signal aborts", async () => {
    const { handler, begun } = waitingHandler();
    await serve(async (message, signal) => message === 'wait' && handler(message, signal));
    await request('meet');
    expect(await outcomeOf(request('wait', { timeoutMs: 100 }))).toBe('unavailable');
    await aborted(await begun);
  });

  test("aborting rejects with the signal's reason, and aborts the handler's signal", async () => {
    const { handler, begun } = waitingHandler();
    await serve(handler);
    const controller = new AbortController();
    const outcome = outcomeOf(request(null, { signal: controller.signal }));
    const gone = await begun;
    expect(gone.aborted).toBe(false);
    controller.abort('enough');
    expect(await outcome).toBe('enough');
    await aborted(gone);
  });

  test('a request that is aborted already is not sent, and an answered one leaves its signal alone', async () => {
    const seen = [];
    await serve(async (message) => seen.push(message));
    expect(await outcomeOf(request('early', { signal: AbortSignal.abort('no') }))).toBe('no');
    const { signal } = new AbortController();
    await request('late', { signal });
    expect(seen).toEqual(['late']);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  test('closing stops new requests, and resolves once those in hand are answered', async () => {
    const [begun, finish] = [deferred(), deferred()];
    const replica = await serve(() => begun.resolve() ?? finish.promise);
    const inHand = request(null);
    await begun.promise;
    let isClosed = false;
    const closed = replica.close().then(() => {
      isClosed = true;
    });
    expect(await outcomeOf(request(null))).toBe('unavailable');
    expect(isClosed).toBe(false);
    finish.resolve('done');
    await closed;
    expect(await inHand).toBe('done');
  });

  test('no request fails or is repeated while replicas come and go', async () => {
    let handled = 0;
    const handler = async () => ++handled;
    await serve(handler);
    for (let round = 0; round < 5; round++) {
      const passing = await serve(handler);
      await spread();
      await Promise.all([spread(), passing.close(), spread()]);
    }
    expect(handled).toBe(15 * affinities.length);
  });

  test('a reply that cannot be sent fails its request alone', async () => {
    await serve(async (message) => (message === 'bad' ? 1n : message));
    expect(await outcomeOf(request('bad'))).toBe('unavailable');
    expect(await request('good')).toBe('good');
  });

  test('a notice arrives before the reply that was sent after it', async () => {
    const stream = newStream();
    const versions = [];
    await serve(async (version) => subject.backing.bus.publish(commitOf(stream, version)));
    closedAfterTest(subject.other.bus.watch(stream, ({ version }) => versions.push(version)));
    for (let version = 1; version <= 20; version++) {
      await request(version);
      expect(versions.at(-1)).toBe(version);
    }
  });

  test('a closed bus ends its requests and handlers, and is not connected', async () => {
    const { bus, close } = await subject.privateSite()();
    const { handler, begun } = waitingHandler();
    const replica = await bus.serve('builder', handler);
    const outcome = outcomeOf(bus.request('builder', null, patiently));
    const gone = await begun;
    await close();
    expect(await outcome).toBe('unavailable');
    expect(gone.aborted).toBe(true);
    expect(await outcomeOf(bus.request('builder', null, patiently))).toBe('unavailable');
    await expect(bus.ping()).rejects.toThrow('not connected');
    expect(() => bus.publish(commitOf(newStream(), 1))).not.toThrow();
    await replica.close();
  });
});
