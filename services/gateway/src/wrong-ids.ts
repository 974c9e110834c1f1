import { isJsonObject, keyOf, type Operation, Refusal } from '@synod/contracts';

/** By an id's prefix: what it names, the argument that it is for, and an operation that takes it. */
const KINDS = new Map(
  Object.entries({
    run: { noun: "a harness's run", argument: 'run_id', taker: 'council.get_run' },
    task: { noun: 'a task', argument: 'run_id', taker: 'get_task_status' },
    step: { noun: 'a step', argument: 'step_id', taker: 'council.get_step' },
    work: { noun: 'a work item', argument: 'work_item_id', taker: 'work.claim' },
    lease: { noun: 'a lease token', argument: 'lease_token', taker: 'work.complete' },
    approval: { noun: 'an approval', argument: 'approval_id', taker: 'approval.get' },
    deliberation: { noun: 'a deliberation', argument: 'deliberation_id', taker: 'council.get_deliberation' },
    harness: { noun: 'a harness', argument: 'harness_id', taker: 'harness.get' },
    version: { noun: "a harness's version", argument: 'version_id', taker: 'harness.get_version' },
    artifact: { noun: 'an artifact', argument: 'artifact_id', taker: 'artifact.get' },
    session: { noun: 'a session', argument: 'session', taker: 'session.status' },
    node: { noun: 'a board node', argument: 'node_id', taker: 'board.get_node' },
    plan: { noun: 'a task plan', argument: 'task_plan_id', taker: 'task_plan.get' },
  }),
);

/** The prefix of the ids that an argument takes. Tasks and runs both go by `run_id`. */
function prefixFor(op: Operation, argument: string): string | undefined {
  if (argument === 'run_id') return op.toolset === 'tasks' || op.name === 'erase_task' ? 'task' : 'run';
  return [...KINDS].find(([, kind]) => kind.argument === argument)?.[0];
}

/** If nothing was found since an id is of another kind, the hint says where it belongs. Its form alone tells that. */
export function withKindOfId(refusal: Refusal, op: Operation, args: unknown): Refusal {
  const { code, message, details } = refusal;
  if ((code !== 'not_found' && code !== 'lease.lost') || !isJsonObject(args)) return refusal;
  for (const [argument, id] of Object.entries(args)) {
    if (typeof id !== 'string' || keyOf(id) === undefined) continue;
    const kind = KINDS.get(id.slice(0, id.indexOf('_')));
    const wanted = KINDS.get(prefixFor(op, argument) ?? '');
    if (!kind || !wanted || kind === wanted) continue;
    const hint = `${argument} is for ${wanted.noun}, and you gave ${kind.noun}. ${kind.taker} takes that, as ${kind.argument}.`;
    return new Refusal(code, message, hint, details);
  }
  return refusal;
}
