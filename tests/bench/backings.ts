import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Backing } from '@synod/eventing';
import { openCluster } from '@synod/eventing/cluster';
import { openEmbedded } from '@synod/eventing/embedded';
import { createLogger } from '@synod/telemetry';
import { isolatedCluster, startMongo, startNats } from '../servers/index.ts';

export const log = createLogger('warn');

type Measure<Figures> = (backing: Backing) => Promise<Figures>;

function closing<Figures>(backing: Backing, measure: Measure<Figures>): Promise<Figures> {
  return measure(backing).finally(() => backing.close());
}

/** Each opens an empty backing in this process, for a scenario that starts one service by itself. */
export const backings = {
  async Embedded<Figures>(measure: Measure<Figures>): Promise<Figures> {
    const dir = await mkdtemp(join(tmpdir(), 'synod-bench-'));
    return closing(await openEmbedded({ dir, log }), measure).finally(() => rm(dir, { recursive: true }));
  },

  async Cluster<Figures>(measure: Measure<Figures>): Promise<Figures> {
    const [mongo, nats] = await Promise.all([startMongo(), startNats()]);
    try {
      const cluster = isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url });
      return await closing(await openCluster({ ...cluster, log }), measure);
    } finally {
      await Promise.all([mongo.stop(), nats.stop()]);
    }
  },
};
