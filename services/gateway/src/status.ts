import { getServerStatus, liveRunners, type Output, reachOf, serviceNames } from '@synod/contracts';
import { callMethod, type Environment, handle, pingService, type Route } from '@synod/eventing';

const PING_TIMEOUT_MS = 2000;

/** What only the process that hosts a gateway knows. */
export type Installation = Pick<
  Output<typeof getServerStatus>,
  'commit' | 'install_path' | 'backing' | 'data_dir'
>;

const UNKNOWN: Installation = { commit: null, install_path: null, backing: null, data_dir: null };

export function statusRoute(
  { bus }: Environment,
  {
    version,
    maxWaitMs,
    installation = UNKNOWN,
  }: { version: string; maxWaitMs: number; installation?: Installation },
): Route {
  return handle(getServerStatus, async (_, call) => {
    const pings = await Promise.allSettled(
      serviceNames.map((name) => pingService(bus, name, PING_TIMEOUT_MS)),
    );
    const services = serviceNames.map((name, index) => ({
      name,
      live: pings[index]?.status === 'fulfilled',
    }));
    // The status matters most when something is down, so it then goes without the runners.
    const knowsRunners = services.every(
      ({ name, live }) => live || (name !== 'orchestrator' && name !== 'leases'),
    );
    const runners = knowsRunners
      ? await callMethod(bus, liveRunners, reachOf(call), call.caller.org)
      : { runners: [], offline_runners: [] };
    return { version, ...installation, settings: { max_wait_ms: maxWaitMs }, services, ...runners };
  });
}
