import { isDeepStrictEqual } from 'node:util';
import {
  cancelRun,
  type EventView,
  getRun,
  hasEnded,
  isRefusal,
  listApprovals,
  listBoardNodes,
  listEvents,
  listRuns,
  type RunStatus,
  startRun,
} from '@synod/contracts';
import { inBatches, pause } from '@synod/eventing';
import { checkEffects, type EffectsRecord, effectsIn } from './effects-check.ts';
import type { Violation } from './history-check.ts';
import { readLedger } from './ledger-check.ts';
import { type Client, everyPage, type Subject } from './subject.ts';
import { childrenIn, LEAF_SLOTS, leaf } from './trees.ts';

/** How long a mended Synod gets to end its runs, and then to bring its lists up to date. */
const PATIENCE_MS = 120_000;

/** Looks at a mended Synod through its public operations. */
export class Checker {
  readonly violations: Violation[] = [];
  readonly statuses = new Map<string, RunStatus>();
  readonly effects = new Map<string, EffectsRecord>();
  children = 0;

  constructor(
    private readonly subject: Subject,
    private readonly client: Client,
  ) {}

  /** Once a run has ended, so must its children, and theirs. */
  async awaitEnds(runIds: string[]): Promise<void> {
    const untilMs = this.subject.clock.now() + PATIENCE_MS;
    for (const run_id of runIds) await this.awaitEnd(run_id, untilMs, 'every run ends');
  }

  private async awaitEnd(run_id: string, untilMs: number, rule: Violation['rule']): Promise<void> {
    // A child that was cancelled as it was being started may not exist yet.
    const run = await this.patiently(
      untilMs,
      () => this.client.call(getRun, { run_id }).catch((error: Error) => error),
      (seen) => !(seen instanceof Error) && hasEnded(seen.status),
    );
    if (run instanceof Error) {
      this.report(
        isRefusal(run, 'not_found') ? 'nothing lost' : rule,
        `${run_id} cannot be read: ${run.message}`,
      );
      return;
    }
    this.statuses.set(run_id, run.status);
    if (!hasEnded(run.status)) this.report(rule, `${run_id} is still ${run.status}.`);
    if (!run.steps.some(({ children }) => children)) return;
    const children = childrenIn(await this.historyOf(run_id));
    this.children += children.length;
    if (new Set(children.map(({ index }) => index)).size < children.length)
      this.report('one result', `${run_id} started an element's child twice.`);
    for (const child of children)
      await this.awaitEnd(child.run_id, untilMs, hasEnded(run.status) ? 'live descendants' : rule);
  }

  /** With every run over, as many new ones as a key has slots must all get one. */
  async checkSlots(): Promise<void> {
    const untilMs = this.subject.clock.now() + PATIENCE_MS;
    const runIds: string[] = [];
    while (runIds.length < LEAF_SLOTS) {
      const args = {
        harness_id: leaf.key,
        input: { endless: true },
        idempotency_key: `probe-${runIds.length}`,
      };
      const { run_id } = await this.client.call(startRun, args);
      const { status } = await this.patiently(
        untilMs,
        () => this.client.call(getRun, { run_id }),
        (run) => run.status !== 'queued',
      );
      if (status === 'queued') this.report('held slots', `A slot that is still held keeps ${run_id} queued.`);
      runIds.push(run_id);
    }
    for (const run_id of runIds)
      this.statuses.set(run_id, (await this.client.call(cancelRun, { run_id })).status);
  }

  private historyOf(run_id: string): Promise<EventView[]> {
    return everyPage(
      (paging) => this.client.call(listEvents, { run_id, ...paging }),
      ({ events }) => events,
    );
  }

  /** Reads each history once its effects are settled, which may be after its run's end. */
  async histories(): Promise<EventView[][]> {
    const histories: EventView[][] = [];
    const untilMs = this.subject.clock.now() + PATIENCE_MS;
    const read = async (run_id: string): Promise<void> => {
      const history = await this.patiently(
        untilMs,
        () => this.historyOf(run_id),
        (events) => effectsIn(events).unsettled.size === 0,
      );
      histories.push(history);
      this.effects.set(run_id, effectsIn(history));
    };
    await inBatches([...this.statuses.keys()], (runIds) => Promise.all(runIds.map(read)));
    return histories;
  }

  /** Holds the histories against what their effects left elsewhere. */
  async checkEffects(deletedSessions: string[]): Promise<void> {
    const nodes = await everyPage(
      (paging) => this.client.call(listBoardNodes, paging),
      ({ nodes }) => nodes,
    );
    this.violations.push(...checkEffects(this.effects, nodes));
    const left = await this.patiently(
      this.subject.clock.now() + PATIENCE_MS,
      async () =>
        (this.subject.blobIds?.() ?? []).filter((id) =>
          deletedSessions.some((session) => id.startsWith(session)),
        ),
      (ids) => ids.length === 0,
    );
    for (const id of left) this.report('erasure', `The blob ${id} of a deleted session is not erased.`);
  }

  /** Looks until what it sees is as wanted, or the time is over. */
  private async patiently<Seen>(
    untilMs: number,
    look: () => Promise<Seen>,
    isWanted: (seen: Seen) => boolean,
  ): Promise<Seen> {
    const { clock } = this.subject;
    for (;;) {
      const seen = await look();
      if (isWanted(seen) || clock.now() >= untilMs) return seen;
      await pause(clock, 500);
    }
  }

  /** The lists must catch up by themselves, hold each start once, and stay the same through a rebuild. */
  async checkViews(): Promise<void> {
    const untilMs = this.subject.clock.now() + PATIENCE_MS;
    const lists = await this.patiently(
      untilMs,
      () => this.lists(),
      (seen) => this.areCurrent(seen),
    );
    if (!this.areCurrent(lists)) this.report('views', 'The lists did not catch up with the runs.');
    await this.subject.rebuildViews();
    const rebuilt = await this.lists();
    if (!isDeepStrictEqual(rebuilt, lists)) this.report('views', 'The lists differ from their rebuild.');
    for (const { run_id } of rebuilt.runs) {
      if (!this.statuses.has(run_id)) this.report('one result', `Nobody was told of the run ${run_id}.`);
    }
  }

  private async lists(): Promise<Lists> {
    return {
      ledger: await readLedger(this.client),
      runs: await everyPage(
        (paging) => this.client.call(listRuns, paging),
        ({ runs }) => runs,
      ),
      approvals: await everyPage(
        (paging) => this.client.call(listApprovals, paging),
        ({ approvals }) => approvals,
      ),
    };
  }

  private areCurrent({ runs }: Lists): boolean {
    const listed = new Map(runs.map(({ run_id, status }) => [run_id, status]));
    return [...this.statuses].every(([runId, status]) => listed.get(runId) === status);
  }

  private report(rule: Violation['rule'], what: string): void {
    this.violations.push({ rule, what });
  }
}

interface Lists {
  runs: { run_id: string; status: RunStatus }[];
  approvals: object[];
  ledger: object;
}
