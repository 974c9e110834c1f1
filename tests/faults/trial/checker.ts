import { isDeepStrictEqual } from 'node:util';
import {
  type AuditEntry,
  type EventView,
  getRun,
  hasEnded,
  isRefusal,
  listApprovals,
  listBoardNodes,
  listEvents,
  listRuns,
  type RunStatus,
  type RunSummary,
  triggerPrincipal,
} from '@synod/contracts';
import { checkEffects, type EffectsRecord, effectsIn } from './effects-check.ts';
import { readLedger } from './ledger-check.ts';
import type { Patience } from './patience.ts';
import type { Rule, Violation } from './rules.ts';
import { type Client, eachOf, everyPage } from './subject.ts';
import { childrenIn } from './trees.ts';

/** Follows runs to their ends through the public operations, and holds the lists and the board against them. */
export class Checker {
  readonly violations: Violation[] = [];
  readonly statuses = new Map<string, RunStatus>();
  readonly effects = new Map<string, EffectsRecord>();
  /** The runs whose erasure has been asked for. Their histories were read before that. */
  readonly erased = new Set<string>();
  children = 0;
  private readonly read = new Map<string, EventView[]>();

  constructor(
    private readonly client: Client,
    private readonly patience: () => Patience,
  ) {}

  /** Once a run has ended, so must its children, and theirs. Resolves to the ids of them all. */
  async awaitEnd(run_id: string, patience: Patience, rule: Rule = 'every run ends'): Promise<string[]> {
    // A child that was cancelled as it was being started may not exist yet.
    const run = await patience.until(
      () => this.client.call(getRun, { run_id }).catch((error: Error) => error),
      (seen) => !(seen instanceof Error) && hasEnded(seen.status),
    );
    if (run instanceof Error) {
      this.report(
        isRefusal(run, 'not_found') ? 'nothing lost' : rule,
        `${run_id} cannot be read: ${run.message}`,
      );
      return [];
    }
    this.statuses.set(run_id, run.status);
    if (!hasEnded(run.status)) this.report(rule, `${run_id} is still ${run.status}.`);
    const tree = [run_id];
    if (!run.steps.some(({ children }) => children)) return tree;
    const children = childrenIn(await this.historyOf(run_id));
    this.children += children.length;
    if (new Set(children.map(({ index }) => index)).size < children.length)
      this.report('one result', `${run_id} started an element's child twice.`);
    for (const child of children)
      tree.push(
        ...(await this.awaitEnd(child.run_id, patience, hasEnded(run.status) ? 'live descendants' : rule)),
      );
    return tree;
  }

  /** Reads each history once its effects are settled, which may be after its run's end. */
  async readHistories(runIds: string[], patience: Patience): Promise<void> {
    const read = async (run_id: string): Promise<void> => {
      const history = await patience.until(
        () => this.historyOf(run_id),
        (events) => effectsIn(events).unsettled.size === 0,
      );
      this.read.set(run_id, history);
      this.effects.set(run_id, effectsIn(history));
    };
    await eachOf(runIds, read);
  }

  /** Those of every run that has been awaited. */
  async histories(): Promise<EventView[][]> {
    const unread = [...this.statuses.keys()].filter((id) => !this.read.has(id));
    await this.readHistories(unread, this.patience());
    return [...this.read.values()];
  }

  /** Holds the histories against what their effects left on the board. */
  async checkEffects(): Promise<void> {
    const nodes = await everyPage(
      (paging) => this.client.call(listBoardNodes, paging),
      ({ nodes }) => nodes,
    );
    this.violations.push(...checkEffects(this.effects, nodes));
  }

  /** The lists must catch up by themselves, hold each start once, and stay the same through a rebuild. */
  async checkViews(rebuild: () => Promise<void>): Promise<void> {
    const lists = await this.patience().until(
      () => this.lists(),
      (seen) => this.areCurrent(seen),
    );
    if (!this.areCurrent(lists)) this.report('views', 'The lists did not catch up with the runs.');
    await rebuild();
    const rebuilt = await this.lists();
    for (const name of ['runs', 'approvals', 'entries', 'spend'] as const) {
      if (!isDeepStrictEqual(rebuilt[name], lists[name]))
        this.report('views', `The ${name} differ from their rebuild.`);
    }
    for (const { run_id } of rebuilt.runs) {
      if (!this.statuses.has(run_id)) this.report('one result', `Nobody was told of the run ${run_id}.`);
    }
  }

  private historyOf(run_id: string): Promise<EventView[]> {
    return everyPage(
      (paging) => this.client.call(listEvents, { run_id, ...paging }),
      ({ events }) => events,
    );
  }

  private async lists(): Promise<Lists> {
    const { entries, spend } = await readLedger(this.client);
    const runs = await everyPage(
      (paging) => this.client.call(listRuns, paging),
      ({ runs }) => runs,
    );
    // A time that was being fired as its trigger was disabled may start its run at any moment.
    const isLate = (actor: string, runId: string | null): boolean =>
      actor.startsWith(triggerPrincipal('')) && !this.statuses.has(runId ?? '');
    return {
      entries: entries.filter(({ actor, target }) => !isLate(actor, target)),
      spend,
      runs: runs.filter(({ started_by, run_id }) => !isLate(started_by, run_id)),
      approvals: await everyPage(
        (paging) => this.client.call(listApprovals, paging),
        ({ approvals }) => approvals,
      ),
    };
  }

  private areCurrent({ runs }: Lists): boolean {
    const listed = new Map(runs.map(({ run_id, status }) => [run_id, status]));
    return [...this.statuses].every(
      ([runId, status]) => listed.get(runId) === (this.erased.has(runId) ? undefined : status),
    );
  }

  private report(rule: Rule, what: string): void {
    this.violations.push({ rule, what });
  }
}

interface Lists {
  runs: RunSummary[];
  approvals: object[];
  entries: AuditEntry[];
  spend: object;
}
