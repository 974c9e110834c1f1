import { setTimeout as sleep } from 'node:timers/promises';
import { SynodClient } from '@synod/client';
import { unavailable } from '@synod/contracts';
import { systemClock } from '@synod/eventing';
import { runCli, type ServerProcess } from '../../support/cli.ts';
import type { Random } from '../random.ts';
import type { Subject } from '../trial/subject.ts';
import type { Fault } from './faults.ts';
import { type Site, SKEW_MS } from './site.ts';

const CALL_TIMEOUT_MS = 20_000;
/** Lets the load meet a mended system between faults. */
const CALM_MS = 1250;

export function callThrough(gateways: () => ServerProcess[], random: Random): Subject['call'] {
  return async (token, operation, args) => {
    const { url } = random.pick(gateways());
    const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
    return new SynodClient({ url, token }).call(operation, args, { signal }).catch((error) => {
      throw signal.aborted ? unavailable('The gateway did not answer in time.') : error;
    });
  };
}

/** A real site, and the faults that it is to suffer one after another. */
export function subjectOf(site: Site, faults: Fault[], faultMs: number, random: Random): Subject {
  return {
    clock: systemClock,
    random,
    adminToken: site.adminToken,
    maxSkewMs: SKEW_MS,
    call: callThrough(() => site.processes('gateway'), random),

    async harm() {
      for (const { kind, target, strike } of faults) {
        await sleep(CALM_MS);
        console.log(`${kind}: ${target}`);
        await strike(() => sleep(faultMs));
        const fallen = site.processes().filter(({ pid }) => pid === undefined);
        if (!kind.startsWith('kill') && fallen[0]) throw new Error(`A service died:\n${fallen[0].log()}`);
        await site.revive();
      }
    },

    async rebuildViews() {
      const { code, stderr } = await runCli(['rebuild-views'], site.zones[0]?.access.variables);
      if (code !== 0) throw new Error(`synod rebuild-views failed: ${stderr}`);
    },
  };
}
