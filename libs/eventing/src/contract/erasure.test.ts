import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { event, isoTime, notFound, streamKind } from '@synod/contracts';
import { createMetrics } from '@synod/telemetry';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { Tracker } from '../consumers/tracker.ts';
import { sha256 } from '../digest.ts';
import type { Backing } from '../ports/backing.ts';
import type { BlobRef } from '../ports/blob-store.ts';
import type { StreamRef } from '../ports/event-store.ts';
import { erasedRow, type View } from '../ports/view-store.ts';
import { Repository } from '../repository.ts';
import { ManualClock } from '../testing/manual-clock.ts';
import { tombstoneContent, tombstoneOf } from '../tombstone.ts';
import { log, onBothBackings } from './testing/backings.ts';
import { commitOf, keyed, largeText, MiB, newStream, scanToEnd, unique } from './testing/samples.ts';

const HOUR_MS = 3_600_000;
const erased_at_ms = 1000;
const erased = { code: 'not_found', details: { erased_at: isoTime(erased_at_ms) } };

async function erase({ events }: Backing, stream: StreamRef, last_version: number): Promise<void> {
  const tombstone = { erased_at_ms, last_version };
  await events.append({
    ...stream,
    version: last_version + 1,
    id: randomUUID(),
    ...tombstoneContent(tombstone),
  });
  await events.purge(stream, tombstone);
}

const envOf = (backing: Backing) => ({ ...backing, clock: new ManualClock(), log, metrics: createMetrics() });
const blobsOf = ({ blobs }: Backing, org: string) => blobs.startingWith({ org, id: 'commit_' });

function notesIn({ category }: StreamRef) {
  return {
    kind: streamKind(category, z.discriminatedUnion('type', [event('Noted', {})])),
    initial: () => 0,
    evolve: (count: number) => count + 1,
  };
}

function note({ org, key }: StreamRef, idempotency?: { key: string; fingerprint: string }) {
  const decide = () => [{ type: 'Noted' as const }];
  return { org, key, idempotency, actor: { principal: 'ada' }, decide, answer: (count: number) => count };
}

onBothBackings((subject) => {
  describe('purging commits', () => {
    test('leaves a tombstone at each version, no blob, and other streams as they were', async () => {
      const { events } = subject.backing;
      const stream = newStream({ org: unique() });
      const neighbour = commitOf({ ...stream, key: `${stream.key}0` }, 1, 'kept');
      const small = Array.from({ length: 300 }, (_, index) => commitOf(stream, index + 1, 'secret'));
      await events.appendInOrder([...small, commitOf(stream, 301, `secret ${largeText(MiB)}`)]);
      await events.append(neighbour);
      expect(await blobsOf(subject.backing, stream.org)).toHaveLength(1);

      await erase(subject.backing, stream, 301);
      await erase(subject.other, stream, 301);
      const left = await subject.other.events.read(stream, 0);
      expect(left.map(({ version }) => version)).toEqual(
        Array.from({ length: 302 }, (_, index) => index + 1),
      );
      expect(left.every(tombstoneOf)).toBe(true);
      expect(JSON.stringify(left)).not.toContain('secret');
      expect(await blobsOf(subject.backing, stream.org)).toEqual([]);
      expect(await events.read(neighbour, 0)).toEqual([neighbour]);
    });

    test('that broke off before a blob was removed removes it the next time', async () => {
      const stream = newStream({ org: unique() });
      const large = commitOf(stream, 1, largeText(MiB));
      await subject.backing.events.append(large);
      await erase(subject.backing, stream, 1);
      await subject.backing.blobs.put(
        { org: stream.org, id: `commit_${sha256(large.id)}` },
        Buffer.from('left'),
      );
      await erase(subject.backing, stream, 1);
      expect(await blobsOf(subject.backing, stream.org)).toEqual([]);
    });

    test('keeps a replica that has the stream cached from appending or reading', async () => {
      const stream = newStream();
      const [writer, reader] = [0, 1].map(() => new Repository(envOf(subject.other), notesIn(stream)));
      await writer.execute(note(stream));
      await reader.execute(note(stream));
      await erase(subject.backing, stream, 2);
      await expect(writer.execute(note(stream))).rejects.toMatchObject(erased);
      const look = (count: number) => {
        if (count === 0) throw notFound('note', stream.key);
      };
      await expect(reader.read(stream.org, stream.key, look)).rejects.toMatchObject(erased);
      expect(await subject.backing.events.read(stream, 0)).toHaveLength(3);
    });

    test('keeps an idempotency key from starting anything again', async () => {
      const [stream, idempotency] = [newStream(), { key: sha256(unique()), fingerprint: 'f0' }];
      const repository = new Repository(envOf(subject.other), notesIn(stream));
      await repository.execute(note(stream, idempotency));
      await erase(subject.backing, stream, 1);
      const again = { ...stream, key: unique() };
      await expect(repository.execute(note(again, idempotency))).rejects.toMatchObject(erased);
      expect(await subject.backing.events.append(keyed(commitOf(again, 1), idempotency.key))).toBe(
        'conflict',
      );
    });
  });

  describe('dropping commits', () => {
    test('removes their blobs, and a read from anywhere before gives the rest', async () => {
      const { events } = subject.backing;
      const stream = newStream({ org: unique() });
      const rest = Array.from({ length: 200 }, (_, index) => commitOf(stream, index + 2));
      await events.append(commitOf(stream, 1, largeText(MiB)));
      await events.appendInOrder(rest);
      await events.dropThrough({ ...stream, version: 199 });
      for (const after of [0, 5, 199])
        expect(await subject.other.events.read(stream, after)).toEqual(rest.slice(-2));
      expect(await blobsOf(subject.backing, stream.org)).toEqual([]);
    });

    test('makes no cursor skip a commit, though they were the newest', async () => {
      const { events } = subject.backing;
      let cursor: string | undefined;
      const category = unique();
      for (let round = 0; round < 3; round++) {
        const stream = newStream({ category });
        await events.appendInOrder([commitOf(stream, 1), commitOf(stream, 2)]);
        const scan = await scanToEnd(events, category, cursor);
        expect(scan.heads).toContainEqual({ ...stream, version: 2 });
        cursor = scan.cursor;
        await events.dropThrough({ ...stream, version: 2 });
        await events.scrub();
      }
      expect((await scanToEnd(events, category)).heads).toEqual([]);
    });

    test('lets no replica that once had the stream cached append after the gap', async () => {
      const [stream, env] = [newStream(), envOf(subject.other)];
      const repository = new Repository(env, notesIn(stream));
      await repository.execute(note(stream));
      await erase(subject.backing, stream, 1);
      env.clock.advance(HOUR_MS);
      await subject.backing.events.dropThrough({ ...stream, version: 2 });
      await repository.execute(note(stream));
      expect(await subject.backing.events.read(stream, 0)).toMatchObject([{ version: 1 }]);
    });
  });

  test.each(['purged', 'dropped'])('a tracker does not restore a %s stream as live', async (fate) => {
    const { events, views } = subject.backing;
    const [gone, name] = [newStream(), unique()];
    const kept = { ...gone, key: unique() };
    for (const stream of [gone, kept]) {
      await events.append(commitOf(stream, 1));
      const [id, head] = [`${name}/${stream.key}`, { ...stream, version: 1 }];
      const mark = { org: stream.org, id, version: 1, sort: id, body: { consumer: name, head, live: true } };
      await views.put({ name: 'live_streams', filters: [] }, [mark]);
    }
    await erase(subject.backing, gone, 1);
    if (fate === 'dropped') await events.dropThrough({ ...gone, version: 2 });

    const live = new Set<string>();
    const tracker = new Tracker(envOf(subject.other), {
      name,
      fold: { ...notesIn(gone), initial: ({ key }) => key, evolve: (key: string) => key },
      isLive: (key) => Boolean(live.add(key)),
      changed() {},
      dropped() {},
    });
    onTestFinished((await tracker.start()).stop);
    expect([...live]).toEqual([kept.key]);
  });

  test('an erased row is in no answer, and a late write does not bring it back', async () => {
    const { views } = subject.backing;
    const view: View<{ tag: string; cost: number }> = { name: unique(), filters: ['tag'], amounts: ['cost'] };
    const rowOf = (id: string) => ({ org: 'acme', id, version: 1, sort: id, body: { tag: 'a', cost: 1 } });
    const gone = Array.from({ length: 250 }, (_, index) => rowOf(`gone${index}`));
    await views.put(view, [...gone, rowOf('kept')]);
    await views.put(
      view,
      gone.map((row) => erasedRow(row, 2, Date.now())),
    );
    await subject.other.views.put(view, gone);

    const all = [];
    for await (const row of views.all(view)) all.push(row);
    expect(all).toEqual([rowOf('kept')]);
    expect(await views.get(view, gone)).toEqual([]);
    for (const where of [undefined, { tag: 'a' }]) {
      expect(await views.list(view, { org: 'acme', where, limit: 1 })).toEqual([rowOf('kept')]);
      expect(await views.sum(view, { org: 'acme', where })).toMatchObject([
        { rows: 1, amounts: { cost: 1 } },
      ]);
    }
  });

  describe('finding blobs', () => {
    test("by prefix gives only that organisation's", async () => {
      const { blobs } = subject.backing;
      const [org, other] = [unique(), unique()];
      for (const id of ['a_1_x', 'a_1_z', 'a_10', 'b']) await blobs.put({ org, id }, Buffer.from(id));
      await blobs.put({ org: other, id: 'a_1_y' }, Buffer.from(''));
      const found = await blobs.startingWith({ org, id: 'a_1_' });
      expect(found.map(({ id }) => id).sort()).toEqual(['a_1_x', 'a_1_z']);
      expect(await blobs.startingWith({ org: unique(), id: 'a' })).toEqual([]);
    });

    test('by time gives those of the period, and dropping unfinished puts leaves them whole', async () => {
      const { blobs } = subject.backing;
      const blob = { org: unique(), id: 'a' };
      await blobs.put(blob, Buffer.from('whole'));
      const around = (hours: number) => ({
        fromMs: Date.now() + (hours - 1) * HOUR_MS,
        toMs: Date.now() + (hours + 1) * HOUR_MS,
      });
      const storedAround = async (hours: number) => {
        const found: BlobRef[] = [];
        for await (const each of blobs.storedIn(around(hours))) if (each.org === blob.org) found.push(each);
        return found;
      };
      expect(await Promise.all([-2, 0, 2].map(storedAround))).toEqual([[], [blob], []]);
      await blobs.dropUnfinished(around(0));
      expect(await text(await blobs.open(blob))).toBe('whole');
    });

    test('tells the blob of a commit that was never stored from that of one that was', async () => {
      const { events, blobs } = subject.backing;
      const stream = newStream({ org: unique() });
      const [stored, lost] = [commitOf(stream, 1, largeText(MiB)), commitOf(stream, 1)];
      const [kept, stray] = [stored, lost].map(({ id }) => ({ org: stream.org, id: `commit_${sha256(id)}` }));
      await events.append(stored);
      await blobs.put(stray, Buffer.from(JSON.stringify(lost)));
      expect(await events.streamOfStray(kept)).toBeUndefined();
      expect(await events.streamOfStray(stray)).toEqual(stream);
    });
  });
});
