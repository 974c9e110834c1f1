import { text } from 'node:stream/consumers';
import { canStartPrivateServers, isolatedCluster, startMongo } from '@synod/tests/servers';
import { MongoClient, MongoNetworkError, ObjectId, Timestamp } from 'mongodb';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { blobName } from '../adapters/blob-name.ts';
import { STORAGE_FORMAT } from '../adapters/storage-format.ts';
import { rowKey, rowText } from '../adapters/view-rows.ts';
import { NewerStorageError, openCluster } from '../cluster/index.ts';
import { GridBlobStore } from '../cluster/mongo/blob-store.ts';
import { documentOf } from '../cluster/mongo/commit-documents.ts';
import { MongoCommitTable } from '../cluster/mongo/commit-table.ts';
import { openDatabase } from '../cluster/mongo/database.ts';
import { DiskReserve } from '../cluster/mongo/disk-reserve.ts';
import { fromStore } from '../store-errors.ts';
import { closedAfterTest, log, servers } from './testing/backings.ts';
import { commitOf, largeText, MiB, newStream, scanToEnd } from './testing/samples.ts';
import { eventually, outcomeOf } from './testing/signals.ts';

describe.skipIf(!servers || !(await canStartPrivateServers()))('MongoDB', () => {
  let mongo: Awaited<ReturnType<typeof startMongo>>;
  beforeAll(async () => {
    mongo = await startMongo({
      args: ['--setParameter', 'enableTestCommands=1', '--setParameter', 'ttlMonitorSleepSecs=1'],
    });
  });
  afterAll(() => mongo.stop());

  async function open(cluster = isolatedCluster({ ...servers, mongodbUrl: mongo.url })) {
    const backing = closedAfterTest(await openCluster({ ...cluster, log }));
    return { ...backing, cluster, db: closedAfterTest(new MongoClient(cluster.mongodbUrl)).db() };
  }

  test('the chunks of an upload that never ended are dropped once their period is named', async () => {
    const { db, blobs } = await open();
    const chunks = db.collection('blobs.chunks');
    const nowMs = Date.now();
    const begunAgo = (ms: number) => ({
      files_id: ObjectId.createFromTime(Math.floor((nowMs - ms) / 1000)),
      n: 0,
    });
    const recent = begunAgo(1000);
    await chunks.insertMany([begunAgo(60_000), recent]);
    await blobs.dropUnfinished({ fromMs: 0, toMs: nowMs - 30_000 });
    expect(await chunks.find().toArray()).toMatchObject([recent]);
  });

  async function advanceServerClock({ db, events }, seconds) {
    const session = db.client.startSession();
    await db.command({ ping: 1 }, { session });
    const clusterTime = new Timestamp({ t: session.clusterTime.clusterTime.t + seconds, i: 1 });
    session.advanceClusterTime({ ...session.clusterTime, clusterTime });
    await db.command({ ping: 1 }, { session });
    await session.endSession();
    await events.append(commitOf(newStream(), 1));
  }

  test("a slow writer's commit is reported, though scans have passed its stamp", async () => {
    const opened = await open();
    const { db, events } = opened;
    const slow = newStream();
    const quick = newStream({ category: slow.category });
    const { operationTime: begun } = await db.command({ ping: 1 });
    await events.append(commitOf(quick, 1));
    await advanceServerClock(opened, 3);
    const first = await scanToEnd(events, slow.category);
    expect(first.heads).toEqual([{ ...quick, version: 1 }]);

    // What an insert leaves when it was stamped before the quick one and lands only now.
    await db
      .collection('commits')
      .insertOne({ ...documentOf({ ...commitOf(slow, 1), json: '{}' }), stamp: begun });
    await advanceServerClock(opened, 60);
    const second = await scanToEnd(events, slow.category, first.cursor);
    expect(second.heads).toContainEqual({ ...slow, version: 1 });
    expect((await scanToEnd(events, slow.category, second.cursor)).heads).toEqual([]);
  });

  test('a commit that another has just overtaken is reported by the very next scan', async () => {
    const opened = await open();
    const { db, events } = opened;
    const slow = newStream();
    // The server's clock now stands still, ahead of the machine's, however long the test takes.
    await advanceServerClock(opened, 3600);
    const { operationTime: begun } = await db.command({ ping: 1 });
    await events.append(commitOf(newStream({ category: slow.category }), 1));
    const first = await scanToEnd(events, slow.category);
    await db
      .collection('commits')
      .insertOne({ ...documentOf({ ...commitOf(slow, 1), json: '{}' }), stamp: begun });
    expect((await events.scan(slow.category, first.cursor)).heads).toContainEqual({ ...slow, version: 1 });
  });

  test('a first scan reads old commits once', async () => {
    const opened = await open();
    const streams = Array.from({ length: 4100 }, () => newStream({ category: 'run' }));
    await Promise.all(streams.map((stream) => opened.events.append(commitOf(stream, 1))));
    await advanceServerClock(opened, 60);
    const { heads } = await scanToEnd(opened.events, 'run');
    expect(heads.map(({ key }) => key).sort()).toEqual(streams.map(({ key }) => key).sort());
  });

  test('after a restore from a set whose clock was ahead, scans report old commits and at once each new one', async () => {
    const { db, events } = await open();
    const { operationTime } = await db.command({ ping: 1 });
    const future = (i) => new Timestamp({ t: operationTime.t + 86_400, i });
    const restored = Array.from({ length: 2100 }, () => commitOf(newStream({ category: 'run' }), 1));
    await db
      .collection('commits')
      .insertMany(
        restored.map((commit, i) => ({ ...documentOf({ ...commit, json: '{}' }), stamp: future(i) })),
      );

    const first = await scanToEnd(events, 'run', `${future(0).toBigInt()}:${future(2099).toBigInt()}`);
    expect(new Set(first.heads.map(({ key }) => key))).toEqual(new Set(restored.map(({ key }) => key)));
    const stream = newStream({ category: 'run' });
    await events.append(commitOf(stream, 1));
    expect((await scanToEnd(events, 'run', first.cursor)).heads).toContainEqual({ ...stream, version: 1 });
    expect(await db.collection('commits').distinct('stamp')).toHaveLength(2101);
  });

  test('a URL can raise a timeout, and cannot lower durability', async () => {
    const options = 'journal=false&W=1&readConcernLevel=local&readPreference=nearest&socketTimeoutMS=60000';
    const db = await openDatabase(
      `${isolatedCluster({ ...servers, mongodbUrl: mongo.url }).mongodbUrl}&${options}`,
      log,
    );
    expect(closedAfterTest(db.client).options).toMatchObject({
      writeConcern: { w: 'majority', journal: true },
      readConcern: { level: 'majority' },
      readPreference: { mode: 'primary' },
      socketTimeoutMS: 60_000,
      serverSelectionTimeoutMS: 3000,
    });
  });

  test.each([
    ['a commit', ({ events }) => events.append(commitOf(newStream(), 1))],
    ['a blob', ({ blobs }) => blobs.put({ org: 'acme', id: 'note' }, Buffer.from('x'))],
  ])('a full disk is named when it refuses %s', async (_, write) => {
    const opened = await open();
    await opened.db.admin().command({
      configureFailPoint: 'failCommand',
      mode: { times: 1 },
      data: { failCommands: ['insert'], appName: 'synod', errorCode: 14031 },
    });
    await expect(fromStore(log, write(opened))).rejects.toMatchObject({
      code: 'unavailable',
      message: "The store's disk is full.",
    });
  });

  test('commits and blobs are refused before the disk is so full that MongoDB would abort', async () => {
    const { db } = await open();
    const { fsTotalSize } = await db.stats();
    const reserve = new DiskReserve(db, fsTotalSize);
    const [table, blobs] = [await MongoCommitTable.open(db, reserve), await GridBlobStore.open(db, reserve)];
    await eventually(() => outcomeOf(reserve.check())).toBe('ENOSPC');

    const record = { ...commitOf(newStream(), 1), json: '{}' };
    const writes = [
      table.append(record, 2),
      table.insertInOrder([record]),
      blobs.put(record, Buffer.from('x')),
    ];
    const messages = await Promise.all(
      writes.map((write) => fromStore(log, write).catch(({ message }) => message)),
    );
    expect(messages).toEqual(Array(3).fill("The store's disk is full."));
    expect(await table.read(record, 0)).toEqual([]);
  });

  test('an append that was stored but not confirmed throws, and is settled by appending again', async () => {
    const { db, events } = await open();
    await db.admin().command({
      configureFailPoint: 'failCommand',
      mode: { times: 1 },
      data: {
        failCommands: ['insert'],
        appName: 'synod',
        writeConcernError: { code: 64, errmsg: 'Timed out' },
      },
    });
    const commit = commitOf(newStream(), 1);
    await expect(events.append(commit)).rejects.toThrow('Timed out');
    expect(await events.append(commit)).toBe('stored');
    expect(await events.read(commit, 0)).toEqual([commit]);
  });

  test('after an election, no read comes from a snapshot that lacks what the last primary stored', async () => {
    const { db, events, views, blobs } = await open();
    const admin = db.client.db('admin');
    const commit = { ...commitOf(newStream(), 1), idempotency: { key: 'once' } };
    const view = { name: 'notes', filters: [] };
    const row = { org: 'acme', id: 'note', version: 1, sort: 'a', body: {} };
    const reads = [
      () => events.read(commit, 0),
      () => events.findByIdempotencyKey(commit.org, 'once').then((found) => (found ? [found] : [])),
      () => events.scan(commit.category).then(({ heads }) => heads),
      () => views.get(view, [row]),
      () => views.list(view, { org: 'acme', limit: 9 }),
      () => views.sum(view, { org: 'acme', by: [] }),
      () => blobs.startingWith(row),
    ];
    const counts = () => Promise.all(reads.map(async (read) => (await read()).length));
    const updates = async () => (await admin.command({ serverStatus: 1 })).opcounters.update;
    expect(await counts()).toEqual(reads.map(() => 0));

    // With one member, a snapshot that stands still plays the part of one that is behind.
    await admin.command({ configureFailPoint: 'disableSnapshotting', mode: 'alwaysOn' });
    const moveOn = () => admin.command({ configureFailPoint: 'disableSnapshotting', mode: 'off' });
    onTestFinished(moveOn);
    const direct = { writeConcern: { w: 1 } };
    const record = { ...commit, idempotency_key: 'once', json: JSON.stringify(commit) };
    const stored = { _id: rowKey(row), org: 'acme', sort: 'a', json: rowText(view, row) };
    await db.collection('commits').insertOne(documentOf(record), direct);
    await db.collection('view_notes').insertOne(stored, direct);
    await db.collection('blobs.files').insertOne({ filename: blobName(row) }, direct);
    await admin.command({ replSetStepDown: 1, force: true });
    await eventually(async () => (await admin.command({ hello: 1 })).isWritablePrimary).toBe(true);

    const before = await updates();
    let isAnswered = false;
    const seen = counts().finally(() => (isAnswered = true));
    await eventually(async () => isAnswered || (await updates()) > before).toBe(true);
    await moveOn();
    await db.collection('others').insertOne({});
    expect(await seen).toEqual(reads.map(() => 1));
  });

  test('setting up indexes outlasts a lost connection, at the start and for a view', async () => {
    const admin = closedAfterTest(new MongoClient(mongo.url)).db('admin');
    const loseNextIndexCommand = () =>
      admin.command({
        configureFailPoint: 'failCommand',
        mode: { times: 1 },
        data: { failCommands: ['createIndexes'], appName: 'synod', closeConnection: true },
      });
    await loseNextIndexCommand();
    const { views } = await open();
    await loseNextIndexCommand();
    expect(await views.list({ name: 'notes', filters: [] }, { org: 'acme', limit: 1 })).toEqual([]);
  });

  test('a large commit that loses, or is repeated, leaves no chunks behind', async () => {
    const { db, events } = await open();
    const commit = commitOf(newStream(), 1, largeText(MiB / 2));
    for (const each of [commit, commit, { ...commit, id: 'rival' }]) await events.append(each);
    expect(await db.collection('blobs.chunks').countDocuments()).toBe(1);
  });

  describe.each([
    ['before its chunks', 0],
    ['after its chunks', 1],
  ])("a blob's removal that is cut off %s", (_, skip) => {
    const blob = { org: 'acme', id: 'note' };
    async function cutOff() {
      const opened = await open();
      const admin = opened.db.admin();
      await opened.blobs.put(blob, Buffer.from('x'));
      const data = { failCommands: ['delete'], appName: 'synod', closeConnection: true };
      await admin.command({ configureFailPoint: 'failCommand', mode: { skip }, data });
      const outcome = await outcomeOf(opened.blobs.remove(blob));
      await admin.command({ configureFailPoint: 'failCommand', mode: 'off' });
      expect(outcome).toBeInstanceOf(MongoNetworkError);
      return opened;
    }

    test.each([
      ['a repeat', (blobs) => blobs.remove(blob)],
      ['the collection', (blobs) => blobs.dropUnfinished({ fromMs: 0, toMs: 0 })],
    ])('leaves nothing to open, and is finished by %s', async (_, finish) => {
      const { db, blobs } = await cutOff();
      expect(await blobs.open(blob)).toBeUndefined();
      expect(await blobs.startingWith(blob)).toEqual([blob]);
      await finish(blobs);
      for (const name of ['blobs.files', 'blobs.chunks'])
        expect(await db.collection(name).countDocuments()).toBe(0);
    });

    test('does not spoil a later put', async () => {
      const { blobs } = await cutOff();
      await blobs.put(blob, Buffer.from('x'));
      await blobs.dropUnfinished({ fromMs: 0, toMs: 0 });
      expect(await text(await blobs.open(blob))).toBe('x');
    });
  });

  test('a row is discarded after its time, and not before', async () => {
    const { views } = await open();
    const view = { name: 'notes', filters: [] };
    const rows = [1000, Number.MAX_SAFE_INTEGER, undefined].map((discard_after_ms, index) => {
      return { org: 'acme', id: String(index), version: 1, sort: String(index), body: {}, discard_after_ms };
    });
    await views.put(view, rows);
    await eventually(() => views.list(view, { org: 'acme', limit: 9 })).toEqual(rows.slice(1));
  });

  test('the database is synod unless the URL names one, and is refused once a newer release has it', async () => {
    const { db, events, cluster } = await open({ ...servers, mongodbUrl: mongo.url });
    const storage = db.client.db('synod').collection('storage');
    await storage.updateOne({}, { $set: { format: STORAGE_FORMAT + 1 } });
    await expect(open(cluster)).rejects.toBeInstanceOf(NewerStorageError);
    await expect(events.ping()).rejects.toBeInstanceOf(NewerStorageError);
  });

  test('a write that a silent MongoDB does not take in fails, and holds up no later one', async () => {
    const { views } = await open();
    const view = { name: 'notes', filters: [] };
    const row = { org: 'acme', id: 'note', version: 1, sort: 'a', body: {} };
    await views.put(view, [row]);

    mongo.freeze();
    onTestFinished(() => mongo.thaw());
    // More than a socket's buffers hold.
    const put = views.put(view, [{ ...row, body: { text: 'x'.repeat(15 * MiB) } }]);
    expect(await outcomeOf(put)).toBeInstanceOf(MongoNetworkError);
    mongo.thaw();
    await eventually(() => outcomeOf(views.put(view, [row]))).toBeUndefined();
  });

  test('operations fail while MongoDB is silent, and after its crash nothing acknowledged is lost', async () => {
    const { events, views, blobs } = await open();
    const stream = newStream();
    const [first, second] = [commitOf(stream, 1), commitOf(stream, 2)];
    const view = { name: 'notes', filters: [] };
    const row = { org: 'acme', id: 'note', version: 1, sort: 'a', body: {} };
    const tryAll = async () => {
      const tries = [events.append(second), events.read(stream, 1), events.scan('run'), events.ping()];
      const outcomes = await Promise.allSettled([
        ...tries,
        views.put(view, [row]),
        blobs.put(row, Buffer.from('x')),
      ]);
      return new Set(outcomes.map(({ status }) => status));
    };
    // A first use sets up indexes, which would be more timeouts to wait for.
    await Promise.all([
      events.append(first),
      views.get(view, [row]),
      blobs.put({ ...row, id: 'first' }, Buffer.from('x')),
    ]);

    mongo.freeze();
    expect(await tryAll()).toEqual(new Set(['rejected']));
    await mongo.restart();
    await eventually(tryAll).toEqual(new Set(['fulfilled']));
    expect(await events.read(stream, 0)).toEqual([first, second]);
  });
});
