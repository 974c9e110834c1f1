import {
  applyHarness,
  cancelRun,
  createToken,
  decideApproval,
  listApprovals,
  type Role,
  signalRun,
  startRun,
} from '@synod/contracts';
import { pause, sha256 } from '@synod/eventing';
import { Agent } from './agent.ts';
import { Checker } from './checker.ts';
import { harnesses } from './harnesses.ts';
import { checkHistories, type Violation } from './history-check.ts';
import { Journal } from './journal.ts';
import { checkEntries, checkSpend, Follower, notingChanges, readLedger } from './ledger-check.ts';
import { sessionLoad } from './sessions.ts';
import { Client, type Subject, unless } from './subject.ts';
import { belowTree, meddleWith, tree } from './trees.ts';

export interface Load {
  agents: number;
  /** Operators who each start a run, rest, and start another, for as long as the harm lasts. */
  operators: number;
  restMs: number;
}

export interface Verdict {
  violations: Violation[];
  counts: Record<
    'runs' | 'children' | 'leases' | 'results' | 'refused' | 'effects' | 'erasures' | 'repeats',
    number
  >;
  /** Stands for all that clients were told, and so shows whether a replay went the same way. */
  digest: string;
}

/** Puts a Synod under load while it is harmed, lets it recover, and checks what is left. */
export async function runTrial(subject: Subject, load: Load): Promise<Verdict> {
  const { clock, random } = subject;
  const journal = new Journal();
  const mended = new AbortController();
  const over = new AbortController();
  const noting = notingChanges(subject, journal);
  const admin = new Client(noting, subject.adminToken, over.signal);
  const clientOf = async (role: Role): Promise<Client> =>
    new Client(noting, (await admin.call(createToken, { name: role, roles: [role] })).token, over.signal);
  const [operator, worker, approver] = [
    await clientOf('operator'),
    await clientOf('worker'),
    await clientOf('approver'),
  ];
  for (const harness of [...harnesses, ...belowTree, tree])
    await admin.call(applyHarness, { document: JSON.stringify(harness) });

  async function repeatUntil(signal: AbortSignal, turn: () => Promise<unknown>): Promise<void> {
    while (!signal.aborted) {
      await turn().catch((error: Error) => {
        if (!over.signal.aborted) journal.surprises.push(error.message);
        return pause(clock, 1000);
      });
    }
  }

  let starts = 0;
  async function start(): Promise<void> {
    // Every trial has a tree, which chance alone would sometimes leave out.
    const { key } = starts === 0 ? tree : random.pick([...harnesses, tree]);
    const args = {
      harness_id: key,
      input: { endless: random.chance(0.5) },
      idempotency_key: `start-${starts++}`,
    };
    const { run_id } = await operator.call(startRun, args);
    journal.runIds.push(run_id);
    if (key === tree.key) return meddleWith(subject, operator, run_id, args.input.endless);
    await pause(clock, random.between(0, 2 * load.restMs));
    if (args.harness_id !== 'timers') return;
    // Either of these races a timer.
    const habit = random.between(1, 4);
    const signal = { run_id, signal: 'go', idempotency_key: `signal-${run_id}` };
    if (habit === 1) await cancel(run_id);
    if (habit === 2) await operator.call(signalRun, signal).catch(unless('state.conflict'));
  }

  async function cancel(run_id: string): Promise<void> {
    await pause(clock, random.between(0, 10));
    await operator.call(cancelRun, { run_id }).catch(unless('state.conflict'));
  }

  async function approve(): Promise<void> {
    const { approvals } = await approver.call(listApprovals, { status: 'pending', limit: 1000 });
    const mine = approvals.filter(({ approvers }) => approvers.length === 0);
    await Promise.all(
      mine.map(async ({ run_id, approval_id, node }) => {
        await approver.call(decideApproval, { approval_id, decision: 'approve' });
        journal.approvals.push({ run_id, approval_id });
        // The cancel races the plan onto the board.
        if (node === 'tickets' && random.chance(0.4)) await cancel(run_id);
      }),
    );
    await pause(clock, 500);
  }

  const sessions =
    subject.blobIds &&
    (await sessionLoad(subject, await clientOf('delegate'), await clientOf('runner'), journal));
  const operating = Array.from({ length: load.operators }, () => repeatUntil(mended.signal, start));
  const working = Array.from({ length: load.agents }, (_, number) => {
    const agent = new Agent(subject, worker, journal, `agent-${number}`);
    return repeatUntil(over.signal, () => agent.turn());
  });
  const follower = new Follower();
  working.push(
    repeatUntil(over.signal, approve),
    repeatUntil(over.signal, () => follower.turn(admin, 2000)),
  );
  if (sessions) {
    operating.push(
      repeatUntil(mended.signal, sessions.converse),
      repeatUntil(mended.signal, sessions.converse),
    );
    working.push(
      ...[sessions.listen, sessions.host, sessions.host].map((turn) => repeatUntil(over.signal, turn)),
    );
  }

  const inspector = new Client(noting, subject.adminToken, new AbortController().signal);
  const checker = new Checker(subject, inspector);
  try {
    await subject.harm().finally(() => mended.abort());
    await Promise.all(operating);
    await checker.awaitEnds(journal.runIds);
    await checker.checkSlots();
  } finally {
    over.abort();
  }
  await Promise.all(working);
  const histories = await checker.histories();
  const inHistories = checkHistories(journal, histories);
  await follower.turn(inspector);
  const { entries, spend } = await readLedger(inspector);
  const inLedger = [
    ...checkEntries(journal, entries, follower.entries),
    ...checkSpend(journal, histories, spend),
  ];
  await checker.checkEffects(journal.deletedSessions);
  await checker.checkViews();

  const surprises = journal.surprises.map((what): Violation => ({ rule: 'coded errors', what }));
  const told = (completion: string): number =>
    journal.leases.filter((lease) => lease.completion === completion).length;
  return {
    violations: [...inHistories, ...checker.violations, ...inLedger, ...surprises],
    counts: {
      runs: journal.runIds.length,
      children: checker.children,
      leases: journal.leases.length,
      results: told('accepted'),
      refused: told('refused'),
      effects: [...checker.effects.values()].reduce((sum, { settled }) => sum + settled, 0),
      erasures: journal.deletedSessions.length,
      repeats: operator.repeats + worker.repeats + approver.repeats,
    },
    digest: sha256(JSON.stringify(journal)).slice(0, 12),
  };
}

export function describeVerdict({ counts, violations }: Verdict): string {
  const { runs, children, leases, results, refused, effects, erasures, repeats } = counts;
  const summary = `${runs} runs, ${children} children, ${leases} leases, ${results} results, ${refused} late results refused, ${effects} effects, ${erasures} erasures, ${repeats} calls repeated`;
  const byRule = new Map<string, string[]>();
  for (const { rule, what } of violations) byRule.set(rule, [...(byRule.get(rule) ?? []), what]);
  const lines = [...byRule].map(([rule, all]) => `  BROKEN ${rule} (${all.length}): ${all[0]}`);
  return [summary, ...lines].join('\n');
}
