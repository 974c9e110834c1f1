import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, type ServiceName, serviceNames, unavailable } from '@synod/contracts';
import type { IsolatedCluster } from '../../servers/index.ts';
import type { ServerProcess, Variables } from '../../support/cli.ts';
import { Deployment } from '../../support/deployment.ts';
import { NotingRunner } from '../chaos/runner.ts';
import { callThrough } from '../chaos/subject.ts';
import type { Random } from '../random.ts';
import type { Subject } from '../trial/subject.ts';
import { releasedServices } from './release.ts';

export const orders = ['helm', 'by-hand', 'together'] as const;
type Order = (typeof orders)[number];

interface Step {
  what: string;
  start?: ServerProcess[];
  stop?: ServerProcess[];
}

const isRunning = ({ pid }: ServerProcess): boolean => pid !== undefined;
const innerServices = serviceNames.filter((name) => name !== 'gateway');

/** The last release and this version on one database and one bus, each with two replicas of every service. */
export class Releases {
  readonly old: Deployment;
  readonly current: Deployment;
  readonly runner: NotingRunner;
  readonly variables: Variables;
  /** How often each release's gateways gave each answer that is worth a repeat. */
  readonly setbacks = new Map<string, number>();

  constructor(
    cluster: IsolatedCluster,
    oldCli: string,
    private readonly order: Order,
  ) {
    const together = order === 'together';
    this.current = new Deployment({ cluster, together });
    this.variables = this.current.access.variables;
    this.old = new Deployment({
      cluster,
      together,
      settings: { SYNOD_ADMIN_TOKEN: this.current.access.adminToken },
    });
    for (const { command } of this.old.processes()) command.bin = oldCli;
    this.runner = new NotingRunner(this.variables);
    const { command } = this.runner.process;
    // It has no sandbox to turn off.
    Object.assign(command, {
      bin: oldCli,
      args: command.args.slice(0, command.args.indexOf('--sandbox')),
    });
  }

  get hasOldReplicas(): boolean {
    return this.old.processes().some(isRunning);
  }

  async startOld(): Promise<void> {
    await Promise.all(
      [...new Set(releasedServices.flatMap((name) => this.old.processes(name)))].map((server) =>
        server.start(),
      ),
    );
  }

  /** As a load balancer does. The answer `internal` is worth a repeat only from an old gateway. */
  call(random: Random): Subject['call'] {
    return async (token, operation, args) => {
      const gateway = random.pick(
        [this.old, this.current]
          .flatMap((each) => each.processes('gateway'))
          .filter(({ pid, stdout }) => pid !== undefined && stdout !== ''),
      );
      const isOld = this.old.processes().includes(gateway);
      return callThrough(() => [gateway], random)(token, operation, args).catch((error: unknown) => {
        if (isOld && isRefusal(error, 'not_found') && error.message.startsWith('There is no operation'))
          throw unavailable(error.message);
        if (!isRefusal(error, 'unavailable') && !(isOld && isRefusal(error, 'internal'))) throw error;
        const setback = `${error.code} from ${isOld ? 'old' : 'new'} gateways`;
        this.setbacks.set(setback, (this.setbacks.get(setback) ?? 0) + 1);
        throw unavailable(error.message);
      });
    };
  }

  /** `meanwhile` runs while both releases have a replica of everything. */
  async upgrade(stepMs: number, meanwhile: () => Promise<void>): Promise<void> {
    const [first, second] = this.steps();
    const take = async (steps: Step[]): Promise<void> => {
      for (const { what, start = [], stop = [] } of steps) {
        await sleep(stepMs);
        console.log(what);
        await Promise.all(start.map((server) => server.start()));
        await Promise.all(stop.map((server) => server.stop('SIGTERM')));
      }
    };
    await take(first);
    await meanwhile();
    await take([...second, { what: 'Replace the runner', stop: [this.runner.process] }]);
    const { command } = this.runner.process;
    Object.assign(command, { bin: undefined, args: [...command.args, '--sandbox', 'off'] });
    await this.runner.process.start();
    await sleep(stepMs);
  }

  async remove(): Promise<void> {
    await Promise.all([this.runner.remove(), this.old.killAll(), this.current.killAll()]);
    await this.old.remove();
    await this.current.remove();
  }

  private steps(): [Step[], Step[]] {
    if (this.order === 'helm') return this.stepsOfHelm();
    if (this.order === 'by-hand') return this.stepsByHand();
    // Each replica is one `synod serve all`.
    return [[this.replacing([...serviceNames], 0)], [this.replacing([...serviceNames], 1)]];
  }

  private stepsByHand(): [Step[], Step[]] {
    const inner = (release: Deployment): ServerProcess[] =>
      innerServices.flatMap((name) => release.processes(name));
    return [
      [
        { what: 'Start the new services but for the gateways', start: inner(this.current) },
        this.replacing(['gateway'], 0),
      ],
      [this.replacing(['gateway'], 1), { what: 'Stop the old services', stop: inner(this.old) }],
    ];
  }

  /** Every service rolls at its own pace. Here the gateways are the first to begin, and the last to end. */
  private stepsOfHelm(): [Step[], Step[]] {
    return [
      [this.replacing(['gateway'], 0), this.replacing(innerServices, 0)],
      [this.replacing(innerServices, 1), this.replacing(['gateway'], 1)],
    ];
  }

  private replacing(services: ServiceName[], replica: number): Step {
    const of = (release: Deployment): ServerProcess[] => [
      ...new Set(services.flatMap((name) => release.processes(name)[replica] ?? [])),
    ];
    return {
      what: `Replace replica ${replica + 1} of ${services.join(', ')}`,
      start: of(this.current),
      stop: of(this.old),
    };
  }
}
