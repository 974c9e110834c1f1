import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { closedAfterTest, onBothBackings } from './testing/backings.ts';
import { awkward, commitOf, largeText, MiB, newStream } from './testing/samples.ts';
import { deferred, eventually } from './testing/signals.ts';

const range = (length) => Array.from({ length }, (_, index) => index + 1);
const versionsIn = (notices) => notices.map(({ version }) => version).sort((a, b) => a - b);

onBothBackings((subject) => {
  const publish = (commit) => subject.backing.bus.publish(commit);

  async function watch(filter, listener) {
    const notices = [];
    const watching = closedAfterTest(
      subject.other.bus.watch(filter, listener ?? ((notice) => notices.push(notice))),
    );
    await subject.other.bus.ping();
    return { notices, close: watching.close };
  }

  async function consume(group, { category }, handler = async () => {}, { bus } = subject.other) {
    const batches = [];
    const member = await bus.consume(group, category, async (batch) => {
      batches.push(batch);
      await handler(batch);
    });
    return { batches, close: closedAfterTest(member).close };
  }

  test('a watcher gets the notices of its stream or category, from now until it closes', async () => {
    const stream = newStream();
    publish(commitOf(stream, 1));
    await subject.backing.bus.ping();
    await nextTurn();
    const [ofStream, ofCategory] = [await watch(stream), await watch({ category: stream.category })];
    const siblings = [{ key: 'other' }, { org: 'other' }].map((part) => commitOf({ ...stream, ...part }, 1));
    const own = commitOf(stream, 2, awkward);
    for (const commit of [commitOf(newStream(), 1), ...siblings, own]) publish(commit);
    await eventually(() => ofCategory.notices).toEqual([...siblings, own]);
    await eventually(() => JSON.stringify(ofStream.notices)).toBe(JSON.stringify([own]));
    expect(ofStream.notices[0]).not.toBe(own);

    await ofStream.close();
    publish(commitOf(stream, 3));
    await eventually(() => ofCategory.notices.length).toBe(4);
    expect(ofStream.notices.length).toBe(1);
  });

  test('a broadcast reaches every listener of its topic, in the sending process too, until it closes', async () => {
    const heard = [];
    const hear = ({ bus }, topic, name) =>
      closedAfterTest(bus.hear(topic, (text) => heard.push(`${name} ${text}`)));
    const here = hear(subject.backing, 'news', 'here');
    hear(subject.other, 'news', 'there');
    hear(subject.other, '*', 'wild');
    await subject.other.bus.ping();
    subject.backing.bus.broadcast('news', 'één');
    await eventually(() => heard.toSorted()).toEqual(['here één', 'there één']);
    await here.close();
    subject.backing.bus.broadcast('news', 'twee');
    await eventually(() => heard.slice(2)).toEqual(['there twee']);
  });

  test('a wildcard in a filter is plain text', async () => {
    const stream = newStream();
    const wild = await Promise.all(['*', '>', 'a b', ''].map((key) => watch({ ...stream, key })));
    const { notices } = await watch(stream);
    publish(commitOf(stream, 1));
    await eventually(() => notices.length).toBe(1);
    expect(wild.flatMap((watcher) => watcher.notices)).toEqual([]);
  });

  test('a large commit travels as its head alone', async () => {
    const stream = newStream();
    const [{ notices }, { batches }] = [await watch(stream), await consume('views', stream)];
    publish(commitOf(stream, 1, largeText(2 * MiB)));
    await eventually(() => notices).toEqual([{ ...stream, version: 1 }]);
    await eventually(() => batches).toEqual([[{ ...stream, version: 1 }]]);
  });

  test('notices that are published together arrive whole and in order, however much they hold', async () => {
    const stream = newStream();
    const [{ notices }, { batches }] = [await watch(stream), await consume('views', stream)];
    const commits = range(60).map((version) => commitOf(stream, version, '€'.repeat(300 * version)));
    for (const commit of commits) publish(commit);
    await eventually(() => notices.length).toBe(60);
    await eventually(() => batches.flat().length).toBe(60);
    expect([notices, batches.flat()]).toEqual([commits, commits]);
  });

  test('neither a commit that cannot be sent nor a watcher that throws stops other notices', async () => {
    const stream = newStream();
    await watch(stream, () => expect.unreachable());
    const { notices } = await watch(stream);
    for (const commit of [commitOf(stream, 1, 1n), commitOf(stream, 2), commitOf(stream, 3)]) publish(commit);
    await eventually(() => versionsIn(notices)).toEqual([2, 3]);
  });

  test('each group gets each notice of its category, in one of its members', async () => {
    const stream = newStream();
    const [one, two, alone] = await Promise.all([
      consume('views', stream),
      consume('views', stream, undefined, subject.backing),
      consume('deadlines', stream),
    ]);
    publish(commitOf(newStream(), 1000));
    for (const version of range(200)) publish(commitOf(stream, version));
    await eventually(() => versionsIn(alone.batches.flat())).toEqual(range(200));
    await eventually(() => versionsIn([...one.batches, ...two.batches].flat())).toEqual(range(200));
  });

  test('a member handles one batch at a time, and a backlog makes the batches larger', async () => {
    const stream = newStream();
    const goOn = deferred();
    const { batches } = await consume('views', stream, () => goOn.promise);
    const { notices } = await watch(stream);
    publish(commitOf(stream, 1));
    await eventually(() => batches.length).toBe(1);
    for (const version of range(12_000)) publish(commitOf(stream, version + 1));
    await eventually(() => notices.length).toBe(12_001);
    expect(batches.length).toBe(1);
    goOn.resolve();
    await eventually(() => new Set(versionsIn(batches.flat())).size).toBe(12_001);
    expect(batches.flat().length / batches.length).toBeGreaterThan(10);
  });

  test('a batch whose handler throws does not stop the member', async () => {
    const stream = newStream();
    const { batches } = await consume('views', stream, async ([{ version }]) => expect(version).not.toBe(1));
    publish(commitOf(stream, 1));
    await eventually(() => batches.length).toBe(1);
    publish(commitOf(stream, 2));
    await eventually(() => versionsIn(batches.flat())).toContain(2);
  });

  test('closing waits for the batch in hand, and the next member goes on from there', async () => {
    const stream = newStream();
    const goOn = deferred();
    const first = await consume('views', stream, () => goOn.promise);
    publish(commitOf(stream, 1));
    await eventually(() => first.batches.length).toBe(1);
    const closed = first.close().then(() => 'closed');
    expect(await Promise.race([closed, subject.other.bus.ping().then(() => 'open')])).toBe('open');
    goOn.resolve();
    await closed;

    publish(commitOf(stream, 2));
    await subject.backing.bus.ping();
    const second = await consume('views', stream);
    await eventually(() => versionsIn(second.batches.flat())).toEqual([2]);
    expect(first.batches.length).toBe(1);
  });
});
