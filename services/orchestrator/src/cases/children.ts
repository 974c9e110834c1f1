import {
  type ChildReport,
  keyOf,
  limits,
  microUsd,
  type PublishedVersion,
  type RunEvent,
  type RunEventOf,
} from '@synod/contracts';
import { childKeyOf, type HarnessDocument, invalidStub, type NodeOf, type StubOf } from '@synod/harness';
import { compiled } from '../runs/engine/compiled.ts';
import { createChild, obey } from '../runs/engine/obey.ts';
import { childOf, stepOf } from '../runs/lookup.ts';
import type { Step } from '../runs/state.ts';
import { nextOrders, type Order } from '../runs/tree/orders.ts';
import { hearReport, reportOf } from '../runs/tree/reports.ts';
import { NO_USAGE } from '../runs/tree/state.ts';
import { checkSchemas } from '../runs/work/outputs.ts';
import { asStubbed, PlayedRun, Unplayable } from './stage.ts';

type Stub = StubOf<'child_run'>;

const AT_WORK: ChildReport = {
  version: 1,
  standing: 'at_work',
  retries: 0,
  has_live_descendants: false,
  usage: NO_USAGE,
};
/** A child that is only a stub reports twice: when it starts, and when it ends. */
const ENDED = { ...AT_WORK, version: 2 };

export function versionOf(document: HarnessDocument): PublishedVersion {
  const id = '0'.repeat(24);
  return {
    harness_id: `harness_${id}`,
    harness_key: document.key,
    version_id: `version_${id}_1`,
    version: 1,
    document: document as PublishedVersion['document'],
  };
}

/** Gives a parent's orders to its children, and takes in their answers. */
export function deliverOrders(parent: PlayedRun): RunEvent[] {
  const orders = nextOrders(parent.run);
  return [
    ...orders.flatMap((order) => hearReport(parent.run, order.run_id, give(parent, order))),
    {
      type: 'OrdersDelivered',
      orders: Object.fromEntries(orders.map(({ run_id, number }) => [run_id, number])),
    },
  ];
}

export function reportToParent({ parent, run }: PlayedRun): void {
  parent?.commit(hearReport(parent.run, run.id, reportOf(run)));
}

function give(parent: PlayedRun, order: Order): ChildReport {
  const { stage, run } = parent;
  const child = stage.runs.get(order.run_id);
  if (child) {
    child.commit(obey(child.run, run, order, stage.nowMs));
    return reportOf(child.run);
  }
  if (order.isAbandoned)
    return {
      ...ENDED,
      standing: 'cancelled',
      error: { code: 'child.cancelled', message: 'The run was cancelled.' },
    };
  return order.start ? start(parent, order, order.start) : AT_WORK;
}

/** A child runs if its stub has `steps`, or if it has no stub and its harness is at hand. */
function start(parent: PlayedRun, order: Order, request: NonNullable<Order['start']>): ChildReport {
  const { stage, run, stubs } = parent;
  const step = stepOf(run, request.step_id);
  const document = stage.children.get(childKeyOf(step.node as NodeOf<'child_run'>));
  const created = document && createChild(versionOf(document), run, order, request);
  const error =
    request.error ??
    created?.find((event): event is RunEventOf<'RunFailed'> => event.type === 'RunFailed')?.error;
  if (error) return { ...ENDED, standing: 'failed', error };

  const stub: Stub =
    created && !Object.hasOwn(stubs.steps, step.node.key)
      ? { steps: {}, path: [...stubs.path, step.node.key] }
      : parent.stubFor<'child_run'>(step, request.index);
  if (!created || !stub.steps) {
    const report = reportFrom(stub, step, document);
    const end = (): void => {
      if (!childOf(run, order.run_id).isAbandoned) parent.commit(hearReport(run, order.run_id, report));
    };
    // Not before the parent has heard of its start.
    stage.next(() => stage.after(stub.after_sec, end));
    return AT_WORK;
  }
  checkNesting(parent, document, stub);
  const childStubs = { steps: stub.steps, path: [...stub.path, 'steps'] };
  const child = new PlayedRun(stage, keyOf(order.run_id) as string, childStubs, parent);
  child.commit(created, { principal: run.created.by });
  return reportOf(child.run);
}

/** A server refuses such a tree at the root's start. */
function checkNesting(parent: PlayedRun, { key }: HarnessDocument, { path }: Stub): void {
  const above: string[] = [];
  for (let at: PlayedRun | undefined = parent; at; at = at.parent) above.unshift(at.run.harness.key);
  if (!above.includes(key) && above.length <= limits.tree_depth.max) return;
  const message = `A server would not start ${[...above, key].join(' > ')}.`;
  const hint = `No harness may start itself, and children nest at most ${limits.tree_depth.max} deep.`;
  throw new Unplayable([invalidStub(path, message, hint)]);
}

function reportFrom(stub: Stub, step: Step, document: HarnessDocument | undefined): ChildReport {
  const {
    output = {},
    fail,
    code = 'run.failed',
    usage: { tokens = 0, cost_usd = 0, model_calls = 0 } = {},
  } = stub;
  const ended = { ...ENDED, usage: { ...NO_USAGE, tokens, model_calls, cost_micro_usd: microUsd(cost_usd) } };
  if (fail !== undefined) return { ...ended, standing: 'failed', error: { code, message: fail } };
  const schema = document && compiled(versionOf(document).document).harness.output_schema;
  if (schema) asStubbed(step, [...stub.path, 'output'], () => checkSchemas([schema], output));
  return { ...ended, standing: 'completed', output };
}
