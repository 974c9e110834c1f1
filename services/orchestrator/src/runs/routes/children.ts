import {
  type ChildReport,
  everyTeamOf,
  isRefusal,
  jsonBytes,
  lineageOf,
  type PinnedVersion,
  type PublishedVersion,
  type RunEvent,
  reportToParent,
  runStream,
  SYSTEM_ACTOR,
} from '@synod/contracts';
import { callMethod, eventsOf, fromStore, handleMethod, type Route, Turns } from '@synod/eventing';
import { costSoFar } from '@synod/harness';
import { LRUCache } from 'lru-cache';
import type { EffectKind } from '../../effects/driver.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunStream } from '../engine/aggregate.ts';
import { ALLOWANCE } from '../engine/allowance.ts';
import { createChild, obey, type Parent } from '../engine/obey.ts';
import { runTarget, type Target } from '../engine/runs.ts';
import { childOf } from '../lookup.ts';
import type { Run } from '../state.ts';
import { runIn } from '../steps/effects.ts';
import { nextOrders, type Order, pendingDelivery } from '../tree/orders.ts';
import { hearReport, reportOf } from '../tree/reports.ts';

/** How long a call waits for a tree to follow it. The rest of the tree follows afterwards. */
const FOLLOW_MS = 5000;
const CACHED_TREES_BYTES = 32 * 1024 * 1024;

export function deliverOrders(orchestrator: Orchestrator): EffectKind<RunStream, RunEvent> {
  const treeOf = pinnedTrees(orchestrator);
  return {
    isNeverUndone: true,
    prepare(stream, _effect, { org }) {
      const run = runIn(stream);
      const [parent, orders] = [{ id: run.id, created: run.created }, nextOrders(run)];
      return async () => {
        const root = runTarget(everyTeamOf(org), lineageOf(parent.id, parent.created).root_run_id);
        const tree = orders.some(({ start }) => start) ? await treeOf(root) : [];
        const answers = await deliver(orchestrator, org, parent, orders, tree);
        return (later) => [
          ...answers.flatMap(([{ run_id }, report]) => hearReport(runIn(later), run_id, report)),
          {
            type: 'OrdersDelivered',
            orders: Object.fromEntries(answers.map(([order]) => [order.run_id, order.number])),
          },
        ];
      };
    },
  };
}

/** Only a root's first commit holds the documents of its tree, and that never changes. */
function pinnedTrees({ env, runs }: Orchestrator): (root: Target) => Promise<PinnedVersion[]> {
  const trees = new LRUCache<string, PinnedVersion[]>({
    maxSize: CACHED_TREES_BYTES,
    sizeCalculation: jsonBytes,
  });
  return async (root) => {
    const name = `${root.org}/${root.key}`;
    const known = trees.get(name);
    if (known) return known;
    const [first] = await fromStore(env.log, env.events.read(runs.streamOf(root), 0, 1));
    const [created] = first ? eventsOf(runStream, first) : [];
    if (created?.type !== 'RunCreated' || !created.tree)
      throw new Error(`The root ${name} has pinned no tree.`);
    trees.set(name, created.tree);
    return created.tree;
  };
}

function versionIn(tree: PinnedVersion[], harness: string): PublishedVersion {
  const pinned = tree.find(({ reference }) => reference === harness);
  if (!pinned) throw new Error(`The root has pinned no version of ${harness}.`);
  const { reference: _reference, ...version } = pinned;
  return version;
}

/** Gives the answers of the children that could be reached, so that one bad stream holds up no other. */
async function deliver(
  { runs }: Orchestrator,
  org: string,
  parent: Parent,
  orders: Order[],
  tree: PinnedVersion[],
): Promise<[Order, ChildReport][]> {
  const [answers, errors] = [[] as [Order, ChildReport][], [] as unknown[]];
  const writes: Promise<unknown>[] = [];
  let spent = 0;

  async function give(order: Order): Promise<ChildReport> {
    const { start } = order;
    try {
      return await runs.repository.execute({
        org,
        key: runTarget(everyTeamOf(org), order.run_id).key,
        isNew: start !== undefined,
        actor: ({ run }) => (run ? SYSTEM_ACTOR : { principal: parent.created.by }),
        decide: (stream, nowMs) =>
          start && !stream.run
            ? createChild(versionIn(tree, start.harness), parent, order, start)
            : obey(runIn(stream), parent, order, nowMs),
        answer(stream, events) {
          if (events.length > 0) spent += runIn(stream).commit.cost;
          return reportOf(runIn(stream));
        },
      });
    } catch (error) {
      if (!order.retry || !isRefusal(error) || isRefusal(error, 'unavailable')) throw error;
      // A child that a retry cannot help stays failed.
      return give({ ...order, retry: undefined });
    }
  }

  for (const order of orders) {
    const costBefore = costSoFar();
    writes.push(
      give(order).then(
        (report) => answers.push([order, report]),
        (error) => errors.push(error),
      ),
    );
    // A start is decided at once. Other calls get in while those so far are stored.
    spent += costSoFar() - costBefore;
    if (spent < ALLOWANCE) continue;
    await Promise.all(writes);
    spent = 0;
  }
  await Promise.all(writes);
  if (answers.length === 0 && errors.length > 0) throw errors[0];
  return answers;
}

export function sendReport({ env }: Orchestrator): EffectKind<RunStream, RunEvent> {
  return {
    isNeverUndone: true,
    prepare(stream, _effect, { org }) {
      const run = runIn(stream);
      const parent_run_id = lineageOf(run.id, run.created).parent_run_id ?? '';
      const request = { org, parent_run_id, run_id: run.id, report: reportOf(run) };
      return async () => {
        await callMethod(env.bus, reportToParent, request, runTarget(everyTeamOf(org), parent_run_id).key);
        return () => [];
      };
    },
  };
}

/** The reports that arrive while a parent is being written share its next commit. */
export function childRoutes({ runs }: Orchestrator): Route[] {
  const turns = new Turns();
  const batches = new Map<string, { reports: Map<string, ChildReport>; heard?: Promise<object> }>();
  return [
    handleMethod(reportToParent, ({ org, parent_run_id, run_id, report }) => {
      const name = `${org}/${parent_run_id}`;
      const batch = batches.get(name) ?? { reports: new Map<string, ChildReport>() };
      batches.set(name, batch);
      if (report.version > (batch.reports.get(run_id)?.version ?? 0)) batch.reports.set(run_id, report);
      batch.heard ??= turns.take(name, () => {
        batches.delete(name);
        return runs.change(runTarget(everyTeamOf(org), parent_run_id), {
          actor: SYSTEM_ACTOR,
          decide: (run) => [...batch.reports].flatMap(([id, each]) => hearReport(run, id, each)),
          answer: () => ({}),
        });
      });
      return batch.heard;
    }),
  ];
}

/** Delivers a tree's orders before a call is answered, so that its caller finds the descendants as it left the run. */
export async function untilTreeFollows(orchestrator: Orchestrator, target: Target): Promise<void> {
  const { env, runs, effects } = orchestrator;
  const untilMs = env.clock.monotonic() + FOLLOW_MS;
  const hasTime = (): boolean => env.clock.monotonic() < untilMs;

  async function follow(parent: Target): Promise<void> {
    const wanted = await runs.read(parent, ({ children }) =>
      [...children.awaitingOrders].map(({ id }) => id),
    );
    const isAwaited = (run: Run): boolean =>
      wanted.some((id) => run.children.awaitingOrders.has(childOf(run, id)));
    while (hasTime()) {
      const delivery = await runs.read(parent, (run) => (isAwaited(run) ? pendingDelivery(run) : undefined));
      if (!delivery || (await effects.try(runs.streamOf(parent), delivery.id)) !== null) break;
    }
    const further = await runs.read(parent, ({ children }) =>
      [...children.live].filter(({ report }) => report?.has_live_descendants).map(({ id }) => id),
    );
    for (const id of further) if (hasTime()) await follow(runTarget(everyTeamOf(target.org), id));
  }

  try {
    await follow(target);
  } catch (error) {
    // The orders are stored, and will be delivered all the same.
    if (!isRefusal(error, 'unavailable')) throw error;
  }
}
