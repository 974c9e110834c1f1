import { beforeEach, expect, test } from 'vitest';
import { onBothBackings } from './testing/backings.ts';
import { awkward, largeText, MiB, unique } from './testing/samples.ts';

const view = { name: 'things', filters: ['status', 'owner', 'tags'], amounts: ['cost', 'calls'] };

onBothBackings((subject) => {
  let org: string;
  beforeEach(() => {
    org = unique();
  });
  const row = (id, body = {}, version = 1) => ({
    org,
    id,
    version,
    sort: id,
    body: { status: null, owner: null, ...body },
  });
  const put = (...rows) => subject.backing.views.put(view, rows);
  const get = (...ids) =>
    subject.other.views.get(
      view,
      ids.map((id) => ({ org, id })),
    );
  const list = async (query = {}) =>
    (await subject.other.views.list(view, { org, limit: 100, ...query })).map(({ id }) => id).join('');

  test('a row is returned exactly, whatever its keys are', async () => {
    const stored = { ...row('a', awkward), discard_after_ms: Number.MAX_SAFE_INTEGER };
    await put(stored);
    expect(JSON.stringify(await get('a'))).toBe(JSON.stringify([stored]));
  });

  test('get gives each row that exists once, and none of another organisation or view', async () => {
    await put(row('a'), { ...row('b'), org: unique() });
    await subject.backing.views.put({ name: 'others', filters: [] }, [row('c')]);
    expect(await get('a', 'a', 'b', 'c')).toEqual([row('a')]);
    expect(await get()).toEqual([]);
    expect(await list()).toBe('a');
  });

  test('any text is an id of its own', async () => {
    const ids = ['', 'a', 'a\0', 'a\0b', '\ud800', '\ud801', '$gt', "a'/.b"];
    await put(...ids.map((id, index) => ({ ...row(id), sort: String(index) })));
    for (const id of ids) expect(await get(id)).toMatchObject([{ id }]);
  });

  test('many bodies of 1 MiB can be put at once', async () => {
    const text = largeText(MiB - 100);
    const ids = [...'abcdefghijklmnopqrst'];
    await put(...ids.map((id) => row(id, { text })));
    expect((await get(...ids)).filter(({ body }) => body.text === text).length).toBe(20);
  });

  test('the higher version stays, and of equal versions the later write', async () => {
    await put(row('a', { status: 'first' }, 2));
    await put(row('a', { status: 'older' }, 1), row('b'));
    expect(await get('a')).toEqual([row('a', { status: 'first' }, 2)]);
    expect(await list({ where: { status: 'older' } })).toBe('');
    await put(row('a', { status: 'second' }, 2));
    expect(await get('a')).toEqual([row('a', { status: 'second' }, 2)]);
    await put(row('a', { status: 'x' }, 4), row('a', { status: 'y' }, 4), row('a', { status: 'z' }, 3));
    expect(await get('a')).toEqual([row('a', { status: 'y' }, 4)]);
    expect(await list()).toBe('ab');
  });

  test('a wrong guess that a row is new changes nothing of that', async () => {
    const guessed = (...of) => ({ ...row(...of), is_new: true });
    await put(guessed('a', { status: 'first' }, 2), guessed('b'), guessed('b', {}, 2));
    await put(guessed('a', { status: 'older' }, 1));
    expect(await get('a')).toEqual([row('a', { status: 'first' }, 2)]);
    await put(guessed('a', { status: 'newer' }, 3));
    expect([await get('a'), await get('b')]).toEqual([[row('a', { status: 'newer' }, 3)], [row('b', {}, 2)]]);
  });

  test('when two processes create a row at once, the higher version stays', async () => {
    const ids = Array.from({ length: 300 }, (_, index) => String(index));
    await Promise.all([
      subject.backing.views.put(
        view,
        ids.map((id, index) => row(id, {}, 1 + (index % 2))),
      ),
      subject.other.views.put(
        view,
        ids.map((id, index) => row(id, {}, 2 - (index % 2))),
      ),
    ]);
    expect((await get(...ids)).map(({ version }) => version)).toEqual(Array(300).fill(2));
  });

  test('a list is in the order of its sort values, either way, a page at a time', async () => {
    await put(...[...'a~B0_ '].map((id) => row(id)));
    expect(await list()).toBe(' 0B_a~');
    expect(await list({ descending: true })).toBe('~a_B0 ');
    expect(await list({ after: '0', limit: 2 })).toBe('B_');
    expect(await list({ after: '_', limit: 2, descending: true })).toBe('B0');
    expect(await list({ limit: 0 })).toBe('');
    await put({ ...row('a', {}, 2), sort: '1' });
    expect(await list()).toBe(' 0aB_~');
  });

  test('each given filter must be equal, as plain text', async () => {
    const odd = `$x' "%\0\ud800`;
    await put(row('a', { status: 'open', owner: 'ada' }), row('b', { status: 'open', owner: odd }), row('c'));
    expect(await list({ where: { status: 'open', owner: undefined } })).toBe('ab');
    expect(await list({ where: { status: 'open', owner: 'ada' } })).toBe('a');
    expect(await list({ where: { owner: odd } })).toBe('b');
    for (const status of ['Open', 'null', '']) expect(await list({ where: { status } })).toBe('');
    await put(row('a', { status: 'done' }, 2));
    expect(await list({ where: { status: 'open' } })).toBe('b');
    await expect(list({ where: { colour: 'red' } })).rejects.toThrow('no filter "colour"');
  });

  test('a field may hold several values, and a query may ask for any or all of some', async () => {
    await put(
      row('a', { status: 'open', tags: ['x', 'y', 'y'] }),
      row('b', { status: 'done', tags: ['y', '$z'] }),
      row('c', { status: 'held', tags: [] }),
    );
    expect(await list({ where: { tags: 'y' } })).toBe('ab');
    expect(await list({ where: { tags: { all: ['y', '$z'] } } })).toBe('b');
    expect(await list({ where: { tags: { any: ['x', 'y', '$z'] } }, descending: true })).toBe('ba');
    expect(await list({ where: { status: { any: ['held', 'open', 'done'] } }, limit: 2 })).toBe('ab');
    expect(await list({ where: { tags: 'y', status: { any: ['held', 'done'] } } })).toBe('b');
    expect(await list({ where: { tags: { all: [] } } })).toBe('abc');
    expect(await list({ where: { tags: { any: [] } } })).toBe('');
    expect(await list({ where: { status: 'open', tags: { any: [] } } })).toBe('');

    await put({ ...row('a', { tags: ['y', '$z'] }, 2), sort: 'z' });
    await subject.backing.views.remove(view, [row('b')]);
    expect(await list({ where: { tags: 'x' } })).toBe('');
    expect(await list({ where: { tags: { all: ['y', '$z'] } }, above: 'y' })).toBe('a');
  });

  test('a range leaves out its bounds, and a cursor stays within it', async () => {
    await put(...[...'abcdef'].map((id) => row(id, { status: 'open' })));
    const range = { where: { status: 'open' }, above: 'a', below: 'e' };
    expect(await list(range)).toBe('bcd');
    expect(await list({ ...range, after: 'b' })).toBe('cd');
    expect(await list({ ...range, after: 'f', descending: true })).toBe('dcb');
    expect(await list({ above: 'd', below: 'b' })).toBe('');
  });

  test('among many rows, each query gives what a scan of them all would', async () => {
    const tagsOf = (number) => [2, 3, 7, 400].filter((by) => number % by === 0).map(String);
    const rows = Array.from({ length: 1200 }, (_, at) => row(`${1000 + at} `, { tags: tagsOf(at) }));
    await put(...rows);
    for (const all of [
      ['2', '3'],
      ['3', '2'],
      ['2', '400', '3'],
      ['7', '3'],
    ]) {
      const right = rows
        .filter(({ body }) => all.every((tag) => body.tags.includes(tag)))
        .map(({ id }) => id);
      expect(await list({ where: { tags: { all } }, limit: 1000 })).toBe(right.join(''));
      expect(await list({ where: { tags: { all } }, limit: 9, descending: true })).toBe(
        right.toReversed().slice(0, 9).join(''),
      );
    }
  });

  test('sums add up each row of a selection once, by group', async () => {
    const sum = (query) => subject.other.views.sum(view, { org, ...query });
    await put(
      row('a', { owner: '$ada', tags: ['x', 'y'], cost: 2 ** 52, calls: 1 }),
      row('b', { owner: '$ada', tags: ['y'], cost: 1, calls: 2 }),
      row('c', { tags: ['x'], cost: 5 }),
      row('d', { owner: 'bob', cost: 7, calls: 1 }),
      { ...row('e', { tags: ['x'], cost: 9 }), org: unique() },
    );
    const byOwner = await sum({ where: { tags: { any: ['x', 'y'] } }, by: ['owner', 'status'] });
    expect(byOwner.sort((a, b) => a.rows - b.rows)).toEqual([
      { group: { owner: null, status: null }, rows: 1, amounts: { cost: 5, calls: 0 } },
      { group: { owner: '$ada', status: null }, rows: 2, amounts: { cost: 2 ** 52 + 1, calls: 3 } },
    ]);
    expect(await sum({ above: 'b' })).toEqual([{ group: {}, rows: 2, amounts: { cost: 12, calls: 1 } }]);
    expect(await sum({ where: { owner: 'nobody' } })).toEqual([]);
  });

  test('rows of an earlier revision are passed over, and lose to a later one at the same version', async () => {
    const { views } = subject.backing;
    const revised = { ...view, revision: 1 };
    const listed = async (limit) => (await views.list(revised, { org, limit })).map(({ id }) => id).join('');
    await put(row('a'), row('b'), row('c'), row('d'));
    expect(await views.get(revised, [row('a')])).toEqual([]);
    await views.put(revised, [row('b', { status: 'new' }), row('d')]);
    await put(row('b', { status: 'old' }));
    expect(await views.get(revised, [row('b')])).toEqual([row('b', { status: 'new' })]);
    expect([await listed(1), await listed(2), await list()]).toEqual(['b', 'bd', 'abcd']);
    await put(row('b', { status: 'old' }, 2));
    expect(await listed(9)).toBe('d');
  });

  test('all keeps to the ids with a prefix, among many others in each organisation', async () => {
    const own = { name: unique(), filters: [] };
    const rowsOf = (prefix, length) =>
      ['acme', 'acme-2'].flatMap((org) =>
        Array.from({ length }, (_, index) => ({ ...row(prefix + index), org })),
      );
    const wanted = rowsOf('b/', 3);
    await subject.backing.views.put(own, [...rowsOf('a/', 210), ...wanted, ...rowsOf('b_c/', 400)]);
    const seen = [];
    for await (const each of subject.other.views.all(own, 'b/')) seen.push(each);
    expect(seen).toHaveLength(wanted.length);
    expect(seen).toEqual(expect.arrayContaining(wanted));
  });

  test('all gives every row of every organisation once, while the view is written', async () => {
    const { views } = subject.backing;
    const own = { name: unique(), filters: [] };
    const rows = Array.from({ length: 450 }, (_, index) => ({
      ...row(`é${index}`),
      org: `org-${index % 3}`,
    }));
    await views.put(own, rows);
    const seen = [];
    for await (const each of subject.other.views.all(own)) {
      if (seen.push(each.id) % 50 !== 0) continue;
      await views.put(
        own,
        rows.slice(0, 100).map((old) => ({ ...old, version: 2, sort: unique() })),
      );
      await views.remove(own, [each]);
    }
    expect(seen.sort()).toEqual(rows.map(({ id }) => id).sort());
  });

  test('a removed row is gone, with its version', async () => {
    await put(row('a', {}, 5), row('b'));
    await subject.backing.views.remove(view, [row('a'), row('missing'), { org: unique(), id: 'b' }]);
    await subject.backing.views.remove(view, []);
    await put();
    expect(await list()).toBe('b');
    await put(row('a'));
    expect(await list()).toBe('ab');
  });
});
