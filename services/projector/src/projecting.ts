import { setImmediate as nextTurn } from 'node:timers/promises';
import { unavailable } from '@synod/contracts';
import {
  applyNotices,
  type Environment,
  type Folded,
  inBatches,
  isCommit,
  type Notice,
  Parking,
  replay,
  type StreamHead,
  type Sweeper,
  startSweeper,
  streamName,
  Turns,
  unfolded,
} from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import {
  type AnyRow,
  type OnStored,
  type Projection,
  ROWS_IN_A_WRITE,
  rowsOf,
  writeRows,
} from './projection.ts';

const CACHED_STREAMS = 10_000;
/** Under load the consumer rests between batches, so that many commits of a stream make one write. */
const REST_MS_PER_NOTICE = 2;
const LONGEST_REST_MS = 1000;
const LOAD_PERIOD_MS = 1000;

export interface Projector extends Sweeper {
  /** Resolves once the rows of each stream are stored up to its head. */
  reach(heads: StreamHead[]): Promise<void>;
}

/** Keeps one projection's views up to date. */
export class Projecting {
  /** Only states whose rows are stored. */
  private readonly cache = new LRUCache<string, Folded<unknown>>({ max: CACHED_STREAMS });
  private readonly turns = new Turns();
  private readonly parking: Parking;
  private readonly name: string;
  /** About how many notices have come in the last period. */
  private load = { atMs: 0, notices: 0 };
  private isStopping = false;
  private endRest?: () => void;

  constructor(
    private readonly env: Environment,
    private readonly projection: Projection,
    private readonly onStored?: OnStored,
  ) {
    this.name = `projector_${projection.main.name}`;
    this.parking = new Parking(env, this.name);
  }

  async start(): Promise<Projector> {
    const { category } = this.projection.kind;
    // The sweep is enough to start on, and a bus that has lost a server takes seconds to say so.
    const joining = this.env.bus.consume(this.name, category, async (notices) => {
      await this.project(notices);
      if (!this.isStopping) await this.rest(notices.length);
    });
    const sweeper = await startSweeper(this.env, {
      consumer: this.name,
      category,
      revision: this.projection.main.revision,
      parking: this.parking,
      catchUp: (heads) => this.catchUp(heads),
    });
    return {
      sweep: sweeper.sweep,
      reach: async (heads) => {
        await this.catchUp(heads);
        if (heads.some((head) => this.parking.has(head)))
          throw unavailable(`A ${category} could not be projected.`);
      },
      stop: async () => {
        this.isStopping = true;
        this.endRest?.();
        await Promise.all([joining.then((consumer) => consumer.close()), sweeper.stop()]);
      },
    };
  }

  private rest(notices: number): Promise<void> {
    const { clock } = this.env;
    const nowMs = clock.monotonic();
    const left = this.load.notices * Math.exp((this.load.atMs - nowMs) / LOAD_PERIOD_MS);
    this.load = { atMs: nowMs, notices: Math.floor(left) + notices };
    const restMs = Math.min((this.load.notices - 1) * REST_MS_PER_NOTICE, LONGEST_REST_MS);
    return new Promise((resolve) => {
      const cancel = clock.after(restMs, resolve);
      this.endRest = () => {
        cancel();
        resolve();
      };
    });
  }

  private async catchUp(heads: StreamHead[]): Promise<void> {
    await inBatches(await this.unprojected(heads), (batch) => this.project(batch));
  }

  /** Leaves out what this replica or another has already projected. */
  private async unprojected(heads: StreamHead[]): Promise<StreamHead[]> {
    const isUnknown = (head: StreamHead): boolean =>
      head.version > (this.cache.peek(streamName(head))?.version ?? 0);
    if (heads.some(isUnknown)) {
      // Their notices have most likely come during the rest, and cost less than reading the commits.
      this.endRest?.();
      await nextTurn();
      await this.turns.settled();
    }
    const unknown = heads.filter(isUnknown);
    if (unknown.length === 0) return [];
    const rows = await this.env.views.get<AnyRow['body']>(
      this.projection.main,
      unknown.map(({ org, key }) => ({ org, id: key })),
    );
    const stored = new Map(rows.map(({ org, id, version }) => [`${org}/${id}`, version]));
    return unknown.filter(({ org, key, version }) => version > (stored.get(`${org}/${key}`) ?? 0));
  }

  private project(notices: Notice[]): Promise<void> {
    const byStream = new Map<string, [Notice, ...Notice[]]>();
    for (const notice of notices) {
      const others = byStream.get(streamName(notice));
      if (others) others.push(notice);
      else byStream.set(streamName(notice), [notice]);
    }
    return this.turns.take('batch', async () => {
      const advanced: { folded: Folded<unknown>; rows: AnyRow[][] }[] = [];
      await inBatches([...byStream.values()], async (streams) => {
        advanced.push(...(await Promise.all(streams.map((ofStream) => this.advance(ofStream)))).flat());
      });
      await writeRows(
        this.env.views,
        this.projection,
        advanced.map(({ rows }) => rows),
        this.onStored,
      );
      for (const { folded } of advanced) {
        this.cache.set(streamName(folded.stream), folded);
        if (this.parking.has(folded.stream)) await this.parking.unpark(folded);
      }
    });
  }

  /** A replica that has just folded a large board asks how much of it is stored, and writes only the rest. */
  private async rowsAfter(folded: Folded<unknown>, version: number): Promise<AnyRow[][]> {
    const rows = rowsOf(this.projection, folded, version);
    if (rows.every(({ length }) => length <= ROWS_IN_A_WRITE)) return rows;
    const { org, key: id } = folded.stream;
    const [main] = await this.env.views.get<AnyRow['body']>(this.projection.main, [{ org, id }]);
    return main && main.version > version ? rowsOf(this.projection, folded, main.version) : rows;
  }

  /** Nothing, if the stream had to be parked. */
  private async advance(
    notices: [Notice, ...Notice[]],
  ): Promise<{ folded: Folded<unknown>; rows: AnyRow[][] }[]> {
    const [first] = notices;
    const folded = this.cache.get(streamName(first)) ?? unfolded(this.projection, first);
    this.cache.delete(streamName(first));
    const before = folded.version;
    try {
      if (!applyNotices(this.projection, folded, notices))
        await replay(this.env, this.projection, folded, notices.at(-1)?.version);
      const rows = folded.version > before ? await this.rowsAfter(folded, before) : [];
      if (first.version === 1 && isCommit(first)) for (const row of rows.flat()) row.is_new = true;
      return [{ folded, rows }];
    } catch (error) {
      await this.parking.park(first, error);
      return [];
    }
  }
}
