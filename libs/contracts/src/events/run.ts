import { z } from 'zod';
import { budget } from '../budget.ts';
import { pinnedVersion } from '../children.ts';
import { carriedChanges, codeDiff, followedBranch, pinnedCode } from '../code.ts';
import { concurrency } from '../concurrency.ts';
import { agent, requirements } from '../eligibility.ts';
import { failure } from '../errors.ts';
import { jsonObject, jsonValue } from '../json.ts';
import { runLabels } from '../labels.ts';
import { usage } from '../ledger/spend.ts';
import { approvalDecision, approvalStatus } from '../operations/approvals.ts';
import { runStatus } from '../operations/runs.ts';
import { pushOrder } from '../pushes.ts';
import { callEvents, callsAdded } from './call.ts';
import { councilEvents } from './council.ts';
import { effectEvents, effectsAdded } from './effect.ts';
import { pullRequestEvents, pullRequestsAdded } from './pull-request.ts';
import { event, type StreamKind, streamKind } from './stream.ts';
import { treeAdded, treeEvents } from './tree.ts';

// Whether time counts toward `max_duration_sec` from here on, and if so, when that is passed.
const clock = { clock_runs: z.boolean(), budget_ends_at_ms: z.number().optional() };

const runEvents = [
  event('RunCreated', {
    harness_id: z.string(),
    harness_key: z.string(),
    version_id: z.string(),
    version: z.number(),
    // An approver published the version, so every connection serves it.
    by_approver: z.boolean().optional(),
    // A copy, so that a run never needs the builder again.
    document: jsonObject,
    input: jsonObject,
    title: z.string().nullable(),
    team: z.string().optional(),
    labels: runLabels.optional(),
    priority: z.number(),
    // Only where it is tighter than the document's.
    budget: budget.optional(),
    workspace: z
      .object({ project: z.string(), ref: z.string(), default_ref: z.boolean().optional() })
      .optional(),
    concurrency: concurrency.optional(),
    trace_id: z.string(),
    trace_flags: z.string(),
    // Without it, the run's reports do not say whether they gave a cost, so no attempt counts as unreported.
    counts_unreported: z.boolean().optional(),
    // A child's: the ids of the runs above it, from the root to its parent. The commit's actor started the root.
    ancestors: z.array(z.string()).optional(),
    // A child's: the step that started it, its element's place, and that step's span.
    parent_step: z.object({ step_id: z.string(), index: z.number(), traceparent: z.string() }).optional(),
    // A trigger's run, and its children: those who stand behind the trigger, and count as having started it.
    requesters: z.array(z.string()).optional(),
    // A root's: the versions of all that may run below it.
    tree: z.array(pinnedVersion).optional(),
  }),
  event('RunStarted', {}),
  // With a concurrency key, a run asks for a slot whenever it becomes active, and is queued until it has one.
  event('SlotRequested', {}),
  event('SlotTaken', {}),
  event('SlotReturned', {}),
  // With `carried`, the run moves to the ref that a retry named.
  event('CommitPinned', {
    ...pinnedCode.shape,
    carried: carriedChanges.optional(),
    followed: followedBranch.optional(),
  }),
  event('RunCompleted', { output: jsonValue }),
  event('RunFailed', { error: failure, step_id: z.string().nullable() }),
  event('RunCancelled', { reason: z.string().nullable() }),
  event('RunRetried', {
    step_id: z.string().nullable(),
    budget: budget.optional(),
    from_node: z.string().optional(),
    ref: z.string().optional(),
    // The nodes that run anew, and the change sets that go with their earlier steps.
    nodes: z.array(z.string()).optional(),
    dropped_change_sets: z.array(z.string()).optional(),
    // The calls that people have rejected and that may not be asked about again, as approvals' ids.
    standing_rejections: z.array(z.string()).optional(),
  }),
  // Closes every commit that changes the status, so that consumers need not know the engine's rules.
  event('RunStatusChanged', { status: runStatus, ...clock, clock_runs: clock.clock_runs.optional() }),
  // The clock starts or stops while the status stays.
  event('RunClockChanged', clock),
] as const;

const step = { step_id: z.string(), node: z.string() };
const newStep = { ...step, node_type: z.string(), iteration: z.number() };

// The nodes that the outcome leads to. Release 0.1.0 recorded neither these, nor `sources`, nor most outputs.
const next = z.array(z.string()).optional();

/**
 * What a step's output has in common with earlier events. The id of a work item stands for its output, that of
 * an approval for its subject, and that of a child for its id and output.
 * One id is the whole output; otherwise these are fields beside those of `output`.
 */
const outputRefs = z.union([
  z.string(),
  z.record(z.string(), z.union([z.string(), z.array(z.string().nullable())])),
]);
export type OutputRefs = z.infer<typeof outputRefs>;

const stepEvents = [
  event('StepStarted', {
    ...newStep,
    // The steps whose outputs lead here, and the change sets that it starts from.
    sources: z.array(z.string()).optional(),
    heads: z.array(z.string()).optional(),
    retry_of: z.string().optional(),
  }),
  event('StepSkipped', newStep),
  event('ElementsListed', { ...step, elements: z.array(jsonValue) }),
  event('StepCompleted', {
    ...step,
    outcome: z.string().nullable(),
    next,
    output: jsonValue.optional(),
    output_refs: outputRefs.optional(),
  }),
  // The step now waits for its plan to be put on the board, which is another stream.
  event('PlanConfirmed', { ...step, source_step_id: z.string(), confirmed_by: z.array(z.string()) }),
  // Its plan reached the board after all, although the step had been cancelled.
  event('PlanApplied', { ...step, task_plan_id: z.string() }),
  event('StepFailed', { ...step, error: failure, next }),
  event('StepCancelled', step),
] as const;

const item = { work_item_id: z.string() };
const attempt = { ...item, attempt: z.number() };

const workEvents = [
  event('WorkItemOpened', {
    ...item,
    ...step,
    kind: z.string(),
    requirements,
    prompt: z.string().optional(),
    index: z.number().optional(),
    command: z.array(z.string()).optional(),
    push: pushOrder.optional(),
    // For a join: the run's code moves to this ref, to take in what has happened to its pull request.
    carry_to: z.string().optional(),
    seat: z.object({ number: z.number(), proposal_order: z.array(z.string()) }).optional(),
  }),
  event('LeaseGranted', {
    ...attempt,
    agent,
    model: z.string().optional(),
    runner: z.string().optional(),
    token_hash: z.string(),
    lease_sec: z.number(),
    expires_at_ms: z.number(),
    timeout_at_ms: z.number().optional(),
  }),
  // Its claim was repeated. The lease goes on under this token alone.
  event('LeaseReissued', { ...attempt, token_hash: z.string(), expires_at_ms: z.number() }),
  // The lease's total so far. `priced` says that it has the whole cost.
  event('UsageReported', { ...attempt, usage, priced: z.boolean().optional() }),
  event('LeaseExpired', { ...attempt, reason: z.enum(['expired', 'timed_out']) }),
  event('LeaseReleased', { ...attempt, reason: z.string().optional() }),
  event('AttemptFailed', {
    ...attempt,
    error: z.string(),
    retryable: z.boolean(),
    sandbox_denials: z.array(z.string()).optional(),
  }),
  event('WorkItemRequeued', { ...item, available_at_ms: z.number().nullable() }),
  // Its role's reserve does not fit in the budget, or its run is paused. It is not offered until it is requeued.
  event('WorkItemHeld', item),
  event('WorkItemCompleted', {
    ...attempt,
    output: jsonObject,
    artifact_ids: z.array(z.string()).optional(),
    change_set: z.string().optional(),
    diff: codeDiff.optional(),
    discarded_files: z.array(z.string()).optional(),
    sandbox_denials: z.array(z.string()).optional(),
  }),
  event('WorkItemFailed', { ...item, error: failure }),
  // An item that nobody ever claimed counts toward no limit or budget from here on.
  event('WorkItemWithdrawn', { ...item, unclaimed: z.literal(true).optional() }),
] as const;

const approval = { approval_id: z.string() };

const approvalEvents = [
  event('ApprovalRequested', {
    ...approval,
    ...step,
    // Set when a tools policy asks it for a call from this item's lease.
    work_item_id: z.string().optional(),
    message: z.string(),
    subject: jsonValue,
    digest: z.string(),
    approvers: z.array(z.string()),
    min_approvals: z.number(),
    allow_requester: z.boolean(),
    barred: z.array(z.string()).optional(),
    expires_at_ms: z.number().nullable(),
    options: z.array(z.string()).optional(),
    escalation: z.object({ at_ms: z.number(), add: z.array(z.string()) }).optional(),
  }),
  // Who may decide from now on.
  event('ApprovalEscalated', { ...approval, approvers: z.array(z.string()) }),
  // One person's decision. The commit's actor made it.
  event('ApprovalDecided', {
    ...approval,
    decision: approvalDecision,
    comment: z.string().nullable(),
    option: z.string().optional(),
  }),
  event('ApprovalClosed', { ...approval, status: approvalStatus.exclude(['pending']) }),
  // The call that it allowed has been made.
  event('ApprovalUsed', approval),
] as const;

const waitEvents = [
  // For a signal, `until_ms` is when the wait expires.
  event('WaitStarted', { ...step, until_ms: z.number().nullable(), signal: z.string().optional() }),
  // The commit's actor sent it.
  event('SignalReceived', { signal: z.string(), payload: jsonObject }),
  // The step takes the oldest unused signal of this name.
  event('SignalUsed', { ...step, signal: z.string() }),
] as const;

const runEvent = z.discriminatedUnion('type', [
  ...runEvents,
  ...stepEvents,
  ...workEvents,
  ...approvalEvents,
  ...waitEvents,
  ...callEvents,
  ...pullRequestEvents,
  ...treeEvents,
  ...councilEvents,
  ...effectEvents,
]);
export type RunEvent = z.infer<typeof runEvent>;
export type RunEventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

export const runStream: StreamKind<RunEvent> = streamKind('run', runEvent, [
  {
    ...effectsAdded,
    ...treeAdded,
    ...callsAdded,
    ...pullRequestsAdded,
    // Its document may have settings that 0.1.0 would overlook, such as a limit on concurrency.
    RunCreated: 'new',
    StepCompleted: 'new',
    RunRetried: 'new',
    RunClockChanged: 'new',
    PlanApplied: 'new',
    LeaseReissued: 'new',
    ApprovalEscalated: 'new',
    SlotRequested: 'new',
    SlotTaken: 'new',
    SlotReturned: 'new',
    WaitStarted: 'new',
    SignalReceived: 'new',
    SignalUsed: 'new',
  },
]);

/**
 * An event as a notice carries it. Queues, lists and the ledger read none of a run's documents, prompts and outputs,
 * so a step's notice is small however much an agent wrote.
 */
export function withoutValues(event: RunEvent): RunEvent {
  switch (event.type) {
    case 'RunCreated':
      return { ...event, document: {}, input: {}, tree: undefined };
    case 'RunCompleted':
    case 'WorkItemCompleted':
      return { ...event, output: {} };
    case 'StepCompleted':
      return { ...event, output: undefined };
    case 'WorkItemOpened':
      return { ...event, prompt: undefined };
    case 'ElementsListed':
      return { ...event, elements: [] };
    default:
      return event;
  }
}
