import {
  type Caller,
  type HarnessEvent,
  type HarnessNames,
  harnessStream,
  isJsonObject,
  isOfHarness,
  noneNamed,
  reaches,
  reachWith,
} from '@synod/contracts';
import { type Environment, type Fold, type Service, Tracker } from '@synod/eventing';

/** The roles are those of every version, since a run of an old one may still have work. */
type Known = HarnessNames & { roles: Set<string>; team?: string };

const fold: Fold<Known, HarnessEvent> = {
  kind: harnessStream,
  initial: () => ({ harness_id: '', harness_key: '', roles: new Set() }),
  evolve(known, event) {
    if (event.type === 'HarnessCreated')
      return { ...known, harness_id: event.harness_id, harness_key: event.key, team: event.team };
    if (event.type === 'HarnessMoved') return { ...known, team: event.team ?? undefined };
    if (event.type === 'RoleSet') known.roles.add(event.key);
    if (event.type === 'VersionCreated' && isJsonObject(event.document.roles))
      for (const role of Object.keys(event.document.roles)) known.roles.add(role);
    return known;
  },
};

/** The names of harnesses and their roles. They serve only to tell a claimer that it may have misspelt one. */
export class Names {
  private readonly byOrg = new Map<string, Map<string, Known>>();
  private readonly tracker: Tracker<Known, HarnessEvent>;
  private isLoaded = false;

  constructor(env: Environment) {
    this.tracker = new Tracker(env, {
      name: 'leases_harness',
      fold,
      isLive: () => true,
      changed: ({ stream: { org, key }, state }) =>
        this.byOrg.set(org, (this.byOrg.get(org) ?? new Map()).set(key, state)),
      dropped() {},
    });
  }

  /** No claim waits for the names to be loaded. */
  start(): Service {
    const tracking = this.tracker.start().finally(() => {
      this.isLoaded = true;
    });
    return { stop: async () => (await tracking).stop() };
  }

  async warningAbout(
    caller: Caller,
    { role, harness }: { role?: string; harness?: string },
  ): Promise<string | undefined> {
    if (!this.isLoaded || (role ?? harness) === undefined) return undefined;
    await this.tracker.settled();
    const reach = reachWith(caller, ['worker']);
    const all = [...(this.byOrg.get(caller.org)?.values() ?? [])].filter(
      ({ team }) => team === undefined || reaches(reach, team),
    );
    const named = all.filter((known) => isOfHarness(harness, known));
    if (harness !== undefined && named.length === 0)
      return noneNamed(
        'No harness has the key',
        harness,
        all.map(({ harness_key }) => harness_key),
      );
    if (role === undefined || named.some(({ roles }) => roles.has(role))) return undefined;
    const lack = harness === undefined ? 'No harness has the role' : 'That harness has no role';
    return noneNamed(lack, role, [...new Set(named.flatMap(({ roles }) => [...roles]))]);
  }
}
