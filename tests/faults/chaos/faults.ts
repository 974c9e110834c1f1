import type { LocalServer } from '../../servers/index.ts';
import type { ServerProcess } from '../../support/cli.ts';
import type { Site } from './site.ts';

export interface Fault {
  kind: string;
  target: string;
  /** Does the harm, awaits `lasts`, and undoes it. Services that are left dead are started by the caller. */
  strike(lasts: () => Promise<void>): Promise<void>;
}

type Strike = Fault['strike'];

function signals(processes: ServerProcess[], first: NodeJS.Signals, then: NodeJS.Signals): Strike {
  return async (lasts) => {
    const pids = processes.flatMap(({ pid }) => pid ?? []);
    for (const pid of pids) process.kill(pid, first);
    await lasts();
    for (const pid of pids) process.kill(pid, then);
  };
}

function killServices(processes: ServerProcess[]): Strike {
  return async (lasts) => {
    await Promise.all(processes.map((server) => server.stop('SIGKILL')));
    await lasts();
  };
}

function killServer(find: () => Promise<LocalServer>): Strike {
  return async (lasts) => {
    const server = await find();
    await server.kill();
    await lasts();
    await server.start();
  };
}

function freezeServer(find: () => Promise<LocalServer>): Strike {
  return async (lasts) => {
    const server = await find();
    server.freeze();
    await lasts();
    server.thaw();
  };
}

function processFaults(site: Site): Fault[] {
  const both = (what: string, target: string, server: ServerProcess): Fault[] => [
    { kind: `kill ${what}`, target, strike: killServices([server]) },
    { kind: `freeze ${what}`, target, strike: signals([server], 'SIGSTOP', 'SIGCONT') },
  ];
  const servers = site.processes();
  return [
    ...servers.flatMap((server, at) =>
      both('a service', `${server.command.args[1]} ${at < servers.length / 2 ? 1 : 2}`, server),
    ),
    ...both('the runner', 'with its agents', site.runner.process),
  ];
}

function serverFaults({ mongo, nats }: Site): Fault[] {
  const primary = (): Promise<LocalServer> => mongo.primary();
  const secondary = async (): Promise<LocalServer> => {
    const leader = await primary();
    return mongo.members.find((member) => member !== leader) as LocalServer;
  };
  const both = (what: string, target: string, find: () => Promise<LocalServer>): Fault[] => [
    { kind: `kill ${what}`, target, strike: killServer(find) },
    { kind: `freeze ${what}`, target, strike: freezeServer(find) },
  ];
  return [
    ...both('the primary', 'MongoDB', primary),
    ...both('a server', 'MongoDB secondary', secondary),
    // Once the last has been lost, its turn goes to the first.
    ...nats.flatMap((_, number) =>
      both('a server', `NATS ${number + 1}`, async () => nats[number % nats.length] as LocalServer),
    ),
  ];
}

export function faultsOf(site: Site): Fault[] {
  const { cables, nats } = site;
  const partition: Strike = async (lasts) => {
    for (const cable of cables) cable.cut();
    await lasts();
    for (const cable of cables) cable.mend();
  };
  const eraseNats: Strike = async (lasts) => {
    await Promise.all(nats.map((server) => server.erase()));
    await lasts();
    await Promise.all(nats.map((server) => server.start()));
  };
  // Every service then starts without that server, and suffers the later faults without it.
  const loseNats: Strike = async (lasts) => {
    await nats.pop()?.stop();
    await killServices(site.processes())(lasts);
  };
  return [
    ...processFaults(site),
    ...serverFaults(site),
    { kind: 'kill all services', target: 'both zones, and NATS 3, which stays down', strike: loseNats },
    { kind: 'partition', target: 'zone 2 from NATS', strike: partition },
    {
      kind: 'skew clocks',
      target: 'zone 1 ahead, zone 2 behind',
      strike: signals(site.processes(), 'SIGUSR2', 'SIGUSR2'),
    },
    { kind: 'erase', target: 'all NATS data', strike: eraseNats },
  ];
}
