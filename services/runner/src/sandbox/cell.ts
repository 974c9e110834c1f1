import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { SandboxMode } from '@synod/contracts';
import {
  type ChildPlan,
  type Confined,
  type Confinement,
  type Host,
  knownSecrets,
  Redactor,
  StartError,
} from '../process/index.ts';
import { type Denials, watchForRefusedPaths } from './denials.ts';
import { type LayoutPlan, layOut, type Needs } from './layout.ts';
import { realPath, upwardsFrom } from './mounts.ts';
import { OwnNetwork } from './network.ts';
import { endpointsOf } from './vendors.ts';

export interface CellPlan extends Pick<LayoutPlan, 'guarded' | 'policy' | 'place' | 'scratchFolder'> {
  host: Host;
  /** The start of its command line, or why nothing may run here. */
  bubblewrap: string[] | { problem: string };
  isContained: boolean;
  denials: Denials;
}

/** The confinement of what runs in one place. Each program gets a sandbox of its own. */
export class Cell {
  readonly mode: SandboxMode;
  /** Where to make the folders of `Needs.scratch`, so that other agents do not see them. */
  readonly scratchFolder: string;
  readonly denials: Denials;

  constructor(private readonly plan: CellPlan) {
    this.mode = plan.policy.mode;
    this.scratchFolder = plan.scratchFolder;
    this.denials = plan.denials;
  }

  /** Whether an agent's own sandbox is to be turned off, as it adds nothing here and may not work. */
  get replacesOwnSandbox(): boolean {
    return this.mode === 'strict' || this.plan.isContained;
  }

  confinement(needs: Needs = {}): Confinement | undefined {
    return this.mode === 'off' ? undefined : (child) => this.confine(child, needs);
  }

  private async confine({ command, folder, environment }: ChildPlan, needs: Needs): Promise<Confined> {
    const { bubblewrap, host, policy } = this.plan;
    if ('problem' in bubblewrap) throw new StartError(bubblewrap.problem);
    const redactor = new Redactor(knownSecrets(host, environment));
    const onDenied = (denial: string): void => this.denials.note(denial, redactor);
    const mounts = layOut({ ...this.plan, needs, environment });
    let network: OwnNetwork | undefined;
    if (this.mode === 'strict') {
      // The library takes a while to load, which other modes should not pay for.
      const { SandboxProxy } = await import('./proxy.ts');
      const endpoints = needs.isAgent ? endpointsOf(needs.vendor, environment) : [];
      const servers = (needs.servers ?? []).flatMap((text) => URL.parse(text) ?? []);
      endpoints.push(...servers.map((url) => ({ url, keys: [] })));
      network = new OwnNetwork(
        new SandboxProxy({ allowedHosts: policy.allow_hosts, endpoints, environment, onDenied }),
      );
    }
    // A program may only be quoting such an error, as from a log that it reads.
    const onRefusedPath = (path: string): void => {
      const real = realPath(upwardsFrom(path).find(existsSync) ?? dirname(path));
      if (real && ['read', 'hidden'].includes(mounts.accessAt(real))) onDenied(path);
    };
    const options = [...mounts.toArguments(), ...(network?.options ?? []), '--chdir', folder];
    return {
      command: [...bubblewrap, ...options, '--', ...(network?.prelude ?? []), ...command],
      environment: network?.environment ?? environment,
      channels: network?.channels ?? [],
      attach(child) {
        network?.attach(child);
        for (const output of [child.stdout, child.stderr]) watchForRefusedPaths(output, onRefusedPath);
      },
      release: () => network?.close(),
    };
  }
}
