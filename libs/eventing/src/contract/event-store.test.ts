import { describe, expect, test } from 'vitest';
import { sha256 } from '../digest.ts';
import { onBothBackings } from './testing/backings.ts';
import { awkward, commitOf, keyed, largeText, MiB, newStream, scanToEnd, unique } from './testing/samples.ts';

const range = (length) => Array.from({ length }, (_, index) => index + 1);

onBothBackings((subject) => {
  const append = (commit) => subject.backing.events.append(commit);
  const read = (...args) => subject.other.events.read(...args);
  const find = (org, key) => subject.other.events.findByIdempotencyKey(org, key);
  const scan = (category, cursor) => scanToEnd(subject.other.events, category, cursor);

  test('a commit is read back exactly, whatever its keys are', async () => {
    const commit = { ...keyed(commitOf(newStream(), 1, awkward), unique()), traceparent: '00-a-b-01' };
    expect(await append(commit)).toBe('stored');
    expect(JSON.stringify(await read(commit, 0))).toBe(JSON.stringify([commit]));
  });

  test('a read gives the commits after a version, in order, up to its limit', async () => {
    const stream = newStream();
    await Promise.all(range(120).map((version) => append(commitOf(stream, version))));
    const versions = async (...args) => (await read(stream, ...args)).map(({ version }) => version);
    expect(await versions(0)).toEqual(range(120));
    expect(await versions(8, 3)).toEqual([9, 10, 11]);
    expect(await versions(120)).toEqual([]);
    expect(await versions(0, 0)).toEqual([]);
  });

  test('short reads of many streams at once each give their own commits, also past a dropped part', async () => {
    const streams = range(6).map(() => newStream());
    for (const [length, stream] of streams.entries())
      await subject.backing.events.appendInOrder(range(length).map((version) => commitOf(stream, version)));
    await subject.backing.events.dropThrough({ ...streams[4], version: 1 });
    await subject.backing.events.dropThrough({ ...streams[5], version: 3 });
    const found = await Promise.all(streams.map((stream) => read(stream, 0, 2)));
    expect(found.map((commits) => commits.map(({ version }) => version))).toEqual([
      [],
      [1],
      [1, 2],
      [1, 2],
      [2, 3],
      [4, 5],
    ]);
    for (const [at, commits] of found.entries())
      for (const { key } of commits) expect(key).toBe(streams[at].key);
  });

  test('a read sees every acknowledged append, while other reads are under way', async () => {
    const streams = range(8).map(() => newStream());
    await Promise.all(
      streams.map(async (stream) => {
        for (const version of range(10)) {
          const early = read(stream, version - 1);
          await append(commitOf(stream, version));
          expect(await read(stream, version - 1)).toMatchObject([{ version }]);
          await early;
        }
      }),
    );
  });

  test('streams that differ in organisation, category or the end of their key are separate', async () => {
    const stream = newStream({ key: 'a' });
    const others = [{ org: 'acme-2' }, { category: unique() }, { key: 'a0' }].map((part) => ({
      ...stream,
      ...part,
    }));
    const commits = [stream, ...others].map((each) => commitOf(each, 1));
    for (const commit of commits) expect(await append(commit)).toBe('stored');
    for (const commit of commits) expect(await read(commit, 0)).toEqual([commit]);
    expect(await read({ ...stream, key: 'b' }, 0)).toEqual([]);
  });

  test('of rivals for a version, one is stored, and the appends beside them are not disturbed', async () => {
    const stream = newStream();
    const rivals = range(20).map(() => commitOf(stream, 1));
    const [outcomes, bystanders] = await Promise.all([
      Promise.all(
        rivals.map((rival, index) => (index % 2 ? subject.backing : subject.other).events.append(rival)),
      ),
      Promise.all(range(20).map(() => append(commitOf(newStream(), 1)))),
    ]);
    expect(outcomes.toSorted()).toEqual([...Array(19).fill('conflict'), 'stored']);
    expect(await read(stream, 0)).toEqual([rivals[outcomes.indexOf('stored')]]);
    expect(bystanders).toEqual(Array(20).fill('stored'));
  });

  test.each([
    ['small', 10],
    ['large', MiB],
  ])('appending the same %s commit again settles it, with one effect', async (_, bytes) => {
    const commit = keyed(commitOf(newStream(), 1, largeText(bytes)), unique());
    expect(await Promise.all([append(commit), append(commit)])).toEqual(['stored', 'stored']);
    expect(await append(commitOf(commit, 1, largeText(bytes)))).toBe('conflict');
    expect(await subject.other.events.append(commit)).toBe('stored');
    expect(await read(commit, 0)).toEqual([commit]);
  });

  test('an idempotency key is held by one commit in each organisation', async () => {
    const key = unique();
    const first = keyed(commitOf(newStream(), 1), key);
    const second = keyed(commitOf(newStream(), 1), key);
    const foreign = keyed(commitOf(newStream({ org: 'other' }), 1), key);
    expect([await append(first), await append(second), await append(foreign)]).toEqual([
      'stored',
      'conflict',
      'stored',
    ]);
    expect(await read(second, 0)).toEqual([]);
    const found = await Promise.all(['acme', 'other', 'third'].map((org) => find(org, key)));
    expect(found).toEqual([first, foreign, undefined]);
  });

  describe('appending in order', () => {
    const appendInOrder = (commits) => subject.backing.events.appendInOrder(commits);
    const chainOf = (stream, length) => range(length).map((version) => commitOf(stream, version));

    test.each([0, 1, 50])('%i commits are stored, and read back in order', async (length) => {
      const stream = newStream();
      const commits = chainOf(stream, length);
      expect(await appendInOrder(commits)).toBe(length);
      expect(await read(stream, 0)).toEqual(commits);
    });

    test.each([1, 3, 5])('nothing is stored past a rival that holds version %i', async (version) => {
      const stream = newStream();
      const [commits, rival] = [chainOf(stream, 5), commitOf(stream, version)];
      await subject.other.events.append(rival);
      expect(await appendInOrder(commits)).toBe(version - 1);
      expect(await read(stream, 0)).toEqual([...commits.slice(0, version - 1), rival]);
    });

    test('nothing is stored past an idempotency key that is held, also within the same call', async () => {
      const [held, twice] = [unique(), unique()];
      await append(keyed(commitOf(newStream(), 1), held));
      for (const keys of [
        [unique(), held, unique()],
        [twice, twice, unique()],
      ]) {
        const stream = newStream();
        const commits = keys.map((key, index) => keyed(commitOf(stream, index + 1), key));
        expect(await appendInOrder(commits)).toBe(1);
        expect(await read(stream, 0)).toEqual(commits.slice(0, 1));
      }
    });

    test.each([2, 4])('a call that stored %i of 4 commits is settled by repeating it', async (stored) => {
      const stream = newStream();
      const commits = chainOf(stream, 4);
      await appendInOrder(commits.slice(0, stored));
      expect(await appendInOrder(commits)).toBe(4);
      expect(await read(stream, 0)).toEqual(commits);
    });

    test('large commits keep their places, also when all pass what a database takes at once', async () => {
      const stream = newStream();
      const [inline, byReference] = [largeText(200 * 1024), largeText(MiB)];
      const commits = range(90).map((version) =>
        commitOf(stream, version, version === 88 ? byReference : inline),
      );
      expect(await appendInOrder(commits)).toBe(90);
      expect((await read(stream, 0)).map(({ id }) => id)).toEqual(commits.map(({ id }) => id));
      expect(await read(stream, 87, 1)).toEqual([commits[87]]);
    });

    test("of two writers' chains, one is stored whole and the other not at all", async () => {
      const stream = newStream();
      const chains = [chainOf(stream, 20), chainOf(stream, 20)];
      const counts = await Promise.all([
        appendInOrder(chains[0]),
        subject.other.events.appendInOrder(chains[1]),
      ]);
      expect(counts.toSorted()).toEqual([0, 20]);
      expect(await read(stream, 0)).toEqual(chains[counts.indexOf(20)]);
    });
  });

  test('a read ends early once large commits have used up its room, and says so', async () => {
    const stream = newStream();
    for (const version of range(3)) await append(commitOf(stream, version, largeText(MiB)));
    const room = { bytes: 1 };
    expect((await read(stream, 1, 10, room)).map(({ version }) => version)).toEqual([2]);
    expect(room.bytes).toBeLessThan(0);
  });

  test('a commit that is larger than a MongoDB document fits', async () => {
    const key = unique();
    const commit = keyed(commitOf(newStream(), 1, largeText(17 * MiB)), key);
    const digest = (value) => sha256(JSON.stringify(value));
    expect(await append(commit)).toBe('stored');
    expect(digest(await read(commit, 0))).toBe(digest([commit]));
    expect(digest(await find('acme', key))).toBe(digest(commit));
  });

  test('more than a database takes at once can be appended at once', async () => {
    const stream = newStream();
    const text = largeText(200 * 1024);
    await Promise.all(range(100).map((version) => append(commitOf(stream, version, text))));
    expect((await read(stream, 0)).length).toBe(100);
  });

  test('a first chain of scans covers a category in every organisation, and no other', async () => {
    const category = unique();
    const streams = range(4500).map((number) => newStream({ category, org: `org-${number % 3}` }));
    await Promise.all([newStream(), ...streams].map((stream) => append(commitOf(stream, 1))));
    const names = (list) => new Set(list.map(({ org, category, key }) => `${org} ${category} ${key}`));
    expect([...names((await scan(category)).heads)].sort()).toEqual([...names(streams)].sort());
  });

  test('scans of several categories at once each find their own commits, also after all found none', async () => {
    const streams = range(3).map(() => newStream({ category: unique() }));
    const scanAll = (earlier = []) =>
      Promise.all(streams.map(({ category }, at) => scan(category, earlier[at]?.cursor)));
    const empty = await scanAll();
    await append(commitOf(streams[1], 1));
    const found = await scanAll(empty);
    expect([...empty, ...found].map(({ heads }) => heads.length)).toEqual([0, 0, 0, 0, 1, 0]);
  });

  test("a scan goes on from another process's cursor, whatever the writer's clock says", async () => {
    const stream = newStream();
    const empty = await scanToEnd(subject.backing.events, stream.category);
    expect(empty.heads).toEqual([]);
    await append({ ...commitOf(stream, 1), at_ms: 8e15 });
    const first = await scan(stream.category, empty.cursor);
    expect(first.heads).toEqual([{ ...stream, version: 1 }]);

    await append({ ...commitOf(stream, 2), at_ms: 0 });
    await append({ ...commitOf(stream, 3), at_ms: 0 });
    const second = await scan(stream.category, first.cursor);
    expect(second.heads).toEqual([{ ...stream, version: 3 }]);
    expect([[], second.heads]).toContainEqual((await scan(stream.category, second.cursor)).heads);
  });

  test('closing finishes the writes in hand, which are there on opening again', async () => {
    const open = subject.privateSite();
    const { events, views, blobs, bus, close } = await open();
    const commits = [commitOf(newStream(), 1), commitOf(newStream(), 1, largeText(MiB))];
    const view = { name: 'notes', filters: [] };
    const row = { org: 'acme', id: 'note', version: 1, sort: 'a', body: {} };
    await Promise.all([events.ping(), bus.ping()]);
    const writes = [
      ...commits.map((commit) => events.append(commit)),
      views.put(view, [row]),
      blobs.put(row, Buffer.from('x')),
    ];
    await close();
    expect(await Promise.all(writes)).toEqual(['stored', 'stored', undefined, undefined]);
    await expect(events.append(commitOf(newStream(), 1))).rejects.toThrow('closed');
    await expect(events.read(newStream(), 0)).rejects.toThrow();
    await expect(events.ping()).rejects.toThrow('closed');

    const again = await open();
    for (const commit of commits) expect(await again.events.read(commit, 0)).toEqual([commit]);
    expect(await again.views.get(view, [row])).toEqual([row]);
    expect((await (await again.blobs.open(row)).toArray()).join('')).toBe('x');
  });
});
