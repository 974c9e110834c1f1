import { announceChanges, type ListChange, type ListName } from '@synod/contracts';
import { callMethod, type Environment } from '@synod/eventing';
import type { AnyRow, AnyView } from '../projection.ts';
import { SHARED } from '../projections/harnesses.ts';

/** However busy an organisation is, a replica tells of its changes no more often than this. */
export const GAP_MS = 200;
const AFTER_FAILURE_MS = 2000;

/** The list that each view's rows belong to. */
const LISTS: Record<string, ListName> = {
  runs: 'runs',
  approvals: 'approvals',
  harnesses: 'harnesses',
  artifacts: 'artifacts',
  board_nodes: 'board',
  task_plans: 'board',
  tasks: 'tasks',
  sessions: 'sessions',
};

function changeOf(list: ListName, { body }: AnyRow): ListChange {
  if (list === 'harnesses' && body.team === SHARED) return { list, shared: true };
  const owner = list === 'tasks' || list === 'sessions' ? String(body.started_by) : undefined;
  return { list, owner, team: body.team as string | undefined };
}

/** Tells of the rows that this replica has stored. It has no timer while nothing changes. */
export class Announcer {
  private untold = new Map<string, Map<string, ListChange>>();
  private cancel?: () => void;
  private isStopped = false;

  constructor(private readonly env: Environment) {}

  stored(view: AnyView, rows: AnyRow[]): void {
    const list = LISTS[view.name];
    if (list) for (const row of rows) this.note(row.org, changeOf(list, row), GAP_MS);
  }

  /** What it has not told yet goes to whichever replica remains. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.cancel?.();
    await this.announce();
  }

  private note(org: string, change: ListChange, delayMs: number): void {
    const changes = this.untold.get(org) ?? new Map<string, ListChange>();
    this.untold.set(org, changes.set(JSON.stringify(change), change));
    if (!this.isStopped) this.cancel ??= this.env.clock.after(delayMs, () => void this.announce());
  }

  private async announce(): Promise<void> {
    const told = [...this.untold].map(async ([org, byKey]) => {
      const changes = [...byKey.values()];
      await callMethod(this.env.bus, announceChanges, { org, changes }, org, AFTER_FAILURE_MS).catch(() => {
        for (const change of changes) this.note(org, change, AFTER_FAILURE_MS);
      });
    });
    this.untold = new Map();
    this.cancel = undefined;
    await Promise.all(told);
  }
}
