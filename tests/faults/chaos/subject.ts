import { setTimeout as sleep } from 'node:timers/promises';
import { SynodClient } from '@synod/client';
import { DEFAULT_ORG, ERASE_AGAIN_MS, Refusal, unavailable, webhookPath } from '@synod/contracts';
import { systemClock } from '@synod/eventing';
import { openCluster } from '@synod/eventing/cluster';
import { createLogger } from '@synod/telemetry';
import { runCli, type ServerProcess, type Variables } from '../../support/cli.ts';
import { placesWith } from '../../support/stored.ts';
import { hookTrigger, type PostWebhook } from '../load/triggers.ts';
import type { Random } from '../random.ts';
import type { Subject } from '../trial/subject.ts';
import type { Fault } from './faults.ts';
import { HOOK_SECRET, type Site, SKEW_MS } from './site.ts';

const CALL_TIMEOUT_MS = 20_000;
/** Lets the load meet a mended system between faults. */
const CALM_MS = 1000;
/** The longest gap between the tries of an effect. */
const PATIENCE_MS = 300_000;
/** A starved MongoDB may hold an election at any time, which ends a rebuild. */
const REBUILD_TRIES = 3;

export function callThrough(gateways: () => ServerProcess[], random: Random): Subject['call'] {
  return async (token, operation, args) => {
    const { url } = random.pick(gateways());
    const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
    return new SynodClient({ url, token }).call(operation, args, { signal }).catch((error) => {
      throw signal.aborted ? unavailable('The gateway did not answer in time.') : error;
    });
  };
}

export function postThrough(gateways: () => ServerProcess[], random: Random): PostWebhook {
  return async (id) => {
    const answer = await fetch(random.pick(gateways()).url + webhookPath(DEFAULT_ORG, hookTrigger.key), {
      method: 'POST',
      headers: { authorization: `Bearer ${HOOK_SECRET}`, 'idempotency-key': id },
      body: JSON.stringify({ id }),
      signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
    })
      .then(
        (response) =>
          response.json() as Promise<{ run_id?: string; error?: Parameters<typeof Refusal.from>[0] }>,
      )
      .catch(() => Promise.reject(unavailable('The gateway did not answer.')));
    if (answer.error) throw Refusal.from(answer.error);
    return answer.run_id ?? null;
  };
}

/** An upload that a kill cut off has no name, so it is the hourly collection that removes it, and not an erasure. */
async function collectUploads(mongodbUrl: string, natsUrl: string): Promise<void> {
  const backing = await openCluster({ mongodbUrl, natsUrl, log: createLogger('silent') });
  await backing.blobs.dropUnfinished({ fromMs: 0, toMs: Date.now() - ERASE_AGAIN_MS }).finally(backing.close);
}

/** What real clusters have in common as subjects. `variables` are those of their services. */
export function realSubject(
  variables: Variables,
  random: Random,
): Omit<Subject, 'call' | 'harm' | 'maxSkewMs'> {
  return {
    clock: systemClock,
    random,
    adminToken: variables.SYNOD_ADMIN_TOKEN ?? '',
    patienceMs: PATIENCE_MS,
    onLongWait: (seen) => console.error(`Still waiting: ${JSON.stringify(seen)?.slice(0, 600)}`),

    async placesWith(text) {
      const { SYNOD_MONGODB_URL: mongodbUrl = '', SYNOD_NATS_URL: natsUrl = '' } = variables;
      const places = await placesWith(text, { dataDir: '', mongodbUrl });
      if (places.includes('blobs.chunks')) await collectUploads(mongodbUrl, natsUrl);
      return places;
    },

    async rebuildViews() {
      for (let tries = 1; ; tries++) {
        const { code, stderr } = await runCli(['rebuild-views'], variables);
        if (code === 0) return;
        if (tries === REBUILD_TRIES) throw new Error(`synod rebuild-views failed: ${stderr}`);
      }
    },
  };
}

/** A real site, and the faults that it is to suffer one after another. */
export function subjectOf(site: Site, faults: Fault[], faultMs: number, random: Random): Subject {
  return {
    ...realSubject(site.variables, random),
    maxSkewMs: SKEW_MS,
    call: callThrough(() => site.processes('gateway'), random),

    async harm() {
      for (const { kind, target, strike } of faults) {
        await sleep(CALM_MS);
        console.log(`${kind}: ${target}`);
        await strike(() => sleep(faultMs));
        const fallen = [...site.processes(), site.runner.process].find(({ pid }) => pid === undefined);
        if (!kind.startsWith('kill') && fallen) throw new Error(`A process died:\n${fallen.log()}`);
        await site.revive();
        await site.runner.process.start();
      }
    },
  };
}
