import assert from 'node:assert/strict';
import {
  applyHarness,
  claimWork,
  completeWork,
  decideApproval,
  type EventView,
  failWork,
  getRun,
  hasEnded,
  listApprovals,
  listEvents,
  listRuns,
  type RunSummary,
  type RunView,
  retryStep,
  startRun,
} from '@synod/contracts';
import { inBatches, pause } from '@synod/eventing';
import { Client, everyPage, type Reach, unless } from '../trial/subject.ts';

const PATIENCE_MS = 300_000;
const BREAKAGE = 'The lockfile is broken.';

export interface Size {
  children: number;
  atOnce: number;
}

const child = {
  key: 'bump',
  roles: { agent: {} },
  policies: { retry: { max_attempts: 50 } },
  nodes: {
    edit: { type: 'agent_task', role: 'agent' },
    gate: { type: 'human_gate', config: { allow_requester: true } },
    done: { type: 'end', config: { output: 'input.n' } },
  },
  edges: [
    { from: 'edit', to: 'gate' },
    { from: 'gate', to: 'done' },
  ],
};

/** A parent takes its children through agents and gates. Every eighth fails until its cause is mended. */
export class Fleet {
  private readonly over = new AbortController();
  private readonly client: Client;
  private readonly numbers: number[];
  private readonly broken: number[];
  private isMended = false;
  /** Agents do only as many items as they are let, so that the work lasts through every fault. */
  private readonly items = { done: new Set<string>(), most: 0 };

  constructor(
    private readonly subject: Reach,
    private readonly size: Size,
  ) {
    this.client = new Client(subject, subject.adminToken, this.over.signal);
    this.numbers = Array.from({ length: size.children }, (_, n) => n);
    this.broken = this.numbers.filter((n) => n % 8 === 5);
  }

  /** Throws if a promise is broken, and otherwise gives what it saw. */
  async run(faults: (() => Promise<void>)[]): Promise<string> {
    const run_id = await this.start();
    const helpers = [
      ...Array.from({ length: this.size.atOnce }, (_, n) => this.repeat(() => this.work(`agent-${n}`))),
      this.repeat(() => this.approve()),
    ];
    try {
      return await Promise.race([this.follow(run_id, faults), ...helpers]);
    } finally {
      this.over.abort();
    }
  }

  private async start(): Promise<string> {
    const config = {
      harness: child.key,
      for_each: 'input.numbers',
      input: '{"n": item}',
      title: '{{ item }}',
      max_concurrency: this.size.atOnce,
      max_failures: this.broken.length - 1,
    };
    const nodes = { each: { type: 'child_run', config }, done: { type: 'end' } };
    for (const document of [child, { key: 'fleet', nodes, edges: [{ from: 'each', to: 'done' }] }])
      await this.client.call(applyHarness, { document: JSON.stringify(document) });
    const input = { numbers: this.numbers };
    return (await this.client.call(startRun, { harness_id: 'fleet', input, idempotency_key: 'start' }))
      .run_id;
  }

  private async follow(run_id: string, faults: (() => Promise<void>)[]): Promise<string> {
    const { client, items, size } = this;
    const share = Math.floor((this.broken.at(-1) ?? 0) / faults.length);
    // Otherwise a slow start might never fill every place at once.
    await this.until(
      'the first children start',
      () => client.call(listRuns, { parent_run_id: run_id, limit: 1000 }),
      ({ runs }) => runs.length >= size.atOnce,
    );
    for (const fault of faults) {
      // Half of the share is done before the fault, and the rest meets it.
      const before = items.most + Math.ceil(share / 2);
      items.most += share;
      await this.until(
        'agents work',
        async () => items.done.size,
        (done) => done >= before,
      );
      await fault();
    }
    items.most = Number.POSITIVE_INFINITY;

    assert.equal((await this.endOf(run_id)).error?.code, 'child.failed');
    const { runs: failed } = await this.until(
      'the list has the failures',
      () => client.call(listRuns, { parent_run_id: run_id, status: 'failed', limit: 1000 }),
      ({ runs }) => runs.length >= this.broken.length,
    );
    assert.deepEqual(numbersOf(failed), this.broken);
    for (const { error } of failed) assert.ok(error?.message.includes(BREAKAGE), 'The list says why.');

    this.isMended = true;
    await client.call(retryStep, { run_id, idempotency_key: 'retry' });
    const { output } = await this.endOf(run_id);
    assert.deepEqual(
      (output as { results: { output: number }[] }).results.map((each) => each.output),
      this.numbers,
    );

    const children = await this.until(
      'the list has every child',
      () =>
        everyPage(
          (paging) => client.call(listRuns, { parent_run_id: run_id, ...paging }),
          ({ runs }) => runs,
        ),
      (runs) => runs.length >= size.children && runs.every(({ status }) => status === 'completed'),
    );
    assert.deepEqual(numbersOf(children), this.numbers, 'Each child started once.');
    const histories: EventView[][] = [];
    await inBatches(children, (some) =>
      Promise.all(
        some.map(async (each) =>
          histories.push((await client.call(listEvents, { run_id: each.run_id })).events),
        ),
      ),
    );
    assert.equal(mostAtWork(histories), size.atOnce, 'The limit held, and was used.');
    return `${size.children} children started once, ${size.atOnce} at a time; ${failed.length} failed and were listed, and one retry finished them; ${client.repeats} calls repeated`;
  }

  private async work(agent_id: string): Promise<unknown> {
    const { client, items } = this;
    if (items.done.size >= items.most) return pause(this.subject.clock, 50);
    const claim = await client.call(claimWork, { agent_id, lease_sec: 2, wait_ms: 1000 });
    if (!claim.claimed) return undefined;
    const { lease_token = '', context, run_id = '' } = claim;
    items.done.add(run_id);
    const breaks = !this.isMended && this.broken.includes(Number(context?.run_input?.n));
    const report = breaks
      ? client.call(failWork, { lease_token, error: BREAKAGE, retryable: false })
      : client.call(completeWork, { lease_token });
    return report.catch(unless('lease.lost'));
  }

  private async approve(): Promise<void> {
    const { approvals } = await this.client.call(listApprovals, { status: 'pending', limit: 1000 });
    await Promise.all(
      approvals.map(({ approval_id }) =>
        this.client.call(decideApproval, { approval_id, decision: 'approve' }),
      ),
    );
    await pause(this.subject.clock, 200);
  }

  private endOf(run_id: string): Promise<RunView> {
    return this.until(
      'the parent ends',
      () => this.client.call(getRun, { run_id }),
      ({ status }) => hasEnded(status),
    );
  }

  private async until<Seen>(
    what: string,
    look: () => Promise<Seen>,
    isWanted: (seen: Seen) => boolean,
  ): Promise<Seen> {
    const { clock } = this.subject;
    for (const untilMs = clock.now() + PATIENCE_MS; ; await pause(clock, 100)) {
      const seen = await look();
      if (isWanted(seen)) return seen;
      assert.ok(
        clock.now() < untilMs,
        `Gave up waiting until ${what}: ${JSON.stringify(seen).slice(0, 2000)}`,
      );
    }
  }

  /** It never resolves, so that only a failure ends the race. */
  private async repeat(turn: () => Promise<unknown>): Promise<never> {
    while (!this.over.signal.aborted) await turn();
    return new Promise(() => {});
  }
}

function numbersOf(runs: RunSummary[]): number[] {
  return runs.map(({ title }) => Number(title)).sort((a, b) => a - b);
}

/** By the children's own events. All processes share one clock. */
function mostAtWork(histories: EventView[][]): number {
  const changes: Record<string, number> = {
    RunCreated: 1,
    RunRetried: 1,
    ApprovalRequested: -1,
    RunFailed: -1,
  };
  const moments = histories
    .flat()
    .map(({ type, at }) => ({ atMs: Date.parse(at), change: changes[type] ?? 0 }));
  let [atWork, most] = [0, 0];
  for (const { change } of moments.sort((a, b) => a.atMs - b.atMs || a.change - b.change)) {
    atWork += change;
    most = Math.max(most, atWork);
  }
  return most;
}
