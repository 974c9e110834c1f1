import {
  applyHarness,
  cancelRun,
  decideApproval,
  getRun,
  listApprovals,
  signalRun,
  startRun,
} from '@synod/contracts';
import { pause } from '@synod/eventing';
import type { Load, Scene } from '../trial/activity.ts';
import { harnesses } from '../trial/harnesses.ts';
import { breaking, type Violation } from '../trial/rules.ts';
import { eachOf, unless } from '../trial/subject.ts';
import { belowTree, LEAF_SLOTS, leaf, meddleWith, tree } from '../trial/trees.ts';
import { Agent } from './agent.ts';

export interface RunsPlan {
  agents: number;
  /** Each starts a run, rests, and starts another. */
  operators: number;
  restMs: number;
  /** The keys of the harnesses to use. By default all, and trees of child runs. */
  only?: string[];
}

/** Operators who start runs and meddle with them, agents who do their work, and someone who opens their gates. */
export function runs({ agents, operators, restMs, only }: RunsPlan): Load {
  return async (scene) => {
    const { subject, journal, checker, admin } = scene;
    const { clock, random } = subject;
    const operator = await scene.clientOf('operator');
    const worker = await scene.clientOf('worker');
    const approver = await scene.clientOf('approver');
    const roots = only ? harnesses.filter(({ key }) => only.includes(key)) : [tree, ...harnesses];
    for (const harness of only ? roots : [...belowTree, ...roots])
      await admin.call(applyHarness, { document: JSON.stringify(harness) });

    let starts = 0;
    async function start(): Promise<void> {
      // Each has a turn first, since chance alone would sometimes leave one out.
      const { key } = roots[starts] ?? random.pick(roots);
      const args = {
        harness_id: key,
        input: { endless: random.chance(0.5) },
        idempotency_key: `start-${starts++}`,
      };
      const { run_id } = await operator.call(startRun, args);
      journal.runIds.push(run_id);
      if (key === tree.key) return meddleWith(subject, operator, run_id, args.input.endless);
      await pause(clock, random.between(0, 2 * restMs));
      if (key !== 'timers') return;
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

    const working = Array.from({ length: agents }, (_, number) => {
      const agent = new Agent(subject, worker, journal, `agent-${number}`);
      return () => agent.turn();
    });
    const told = (completion: string): number =>
      journal.leases.filter((lease) => lease.completion === completion).length;
    return {
      asking: Array.from({ length: operators }, () => start),
      serving: [...working, approve],
      async settle() {
        const patience = scene.patience();
        await eachOf(journal.runIds, (run_id) => checker.awaitEnd(run_id, patience));
        return only ? [] : checkSlots(scene);
      },
      counts: () => ({
        runs: journal.runIds.length,
        children: checker.children,
        leases: journal.leases.length,
        results: told('accepted'),
        'late results refused': told('refused'),
        effects: [...checker.effects.values()].reduce((sum, { settled }) => sum + settled, 0),
      }),
    };
  };
}

/** With every run over, as many new ones as a key has slots must all get one. */
async function checkSlots(scene: Scene): Promise<Violation[]> {
  const { admin, checker } = scene;
  const patience = scene.patience();
  const probes = [];
  while (probes.length < LEAF_SLOTS) {
    const idempotency_key: string = `probe-${probes.length}`;
    const { run_id } = await admin.call(startRun, {
      harness_id: leaf.key,
      input: { endless: true },
      idempotency_key,
    });
    probes.push(
      await patience.until(
        () => admin.call(getRun, { run_id }),
        ({ status }) => status !== 'queued',
      ),
    );
  }
  for (const { run_id } of probes)
    checker.statuses.set(run_id, (await admin.call(cancelRun, { run_id })).status);
  return breaking(
    'held slots',
    probes.map(
      ({ run_id, status }) => status === 'queued' && `A slot that is still held keeps ${run_id} queued.`,
    ),
  );
}
