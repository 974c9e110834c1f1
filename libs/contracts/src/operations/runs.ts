import { z } from 'zod';
import { budget } from '../budget.ts';
import { callView } from '../calls.ts';
import { childCounts, lineage, runPause } from '../children.ts';
import { runWorkspace, workspaceRequest } from '../code.ts';
import { failure } from '../errors.ts';
import {
  forTeam,
  id,
  idempotencyKey,
  name,
  nameWarning,
  nextCursor,
  ownTeam,
  paging,
  shortText,
  time,
  waitMs,
} from '../fields.ts';
import { jsonObject, jsonValue } from '../json.ts';
import { labels, runLabels } from '../labels.ts';
import { limits } from '../limits.ts';
import { operation } from '../operation.ts';
import { pullRequestView } from '../pull-requests.ts';
import { sandboxDenials } from '../tasks/fields.ts';
import { approvalView } from './approvals.ts';

export const runStatus = z.enum([
  'queued',
  'running',
  'waiting_for_agent',
  'waiting_for_user',
  'completed',
  'failed',
  'cancelled',
]);
export type RunStatus = z.infer<typeof runStatus>;

export function hasEnded(status: RunStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export const stepStatus = z.enum(['running', 'completed', 'failed', 'skipped', 'cancelled']);
export type StepStatus = z.infer<typeof stepStatus>;

const stepView = z.object({
  step_id: z.string(),
  node: z.string(),
  type: z.string(),
  status: stepStatus,
  outcome: z.string().nullable(),
  iteration: z.number().describe('The pass of the innermost loop, from 1.'),
  output: jsonValue,
  truncated: z
    .literal(true)
    .optional()
    .describe('The output or the error was cut; council.get_step has all.'),
  error: failure.nullable(),
  deliberation_id: z.string().nullable(),
  artifact_ids: z.array(z.string()).describe('Those that its agents handed in.'),
  discarded_files: z
    .array(z.string())
    .optional()
    .describe('Files that it wrote and did not hand on, such as ignored ones; the first 100.'),
  sandbox_denials: sandboxDenials.optional(),
  superseded: z.literal(true).optional().describe('A retry went back before it, so its node runs anew.'),
  children: childCounts
    .optional()
    .describe('Of a child_run. council.list_runs with parent_run_id lists them.'),
  call: callView.optional().describe('Of a step that calls another system.'),
  children_cost_usd: z.number().optional(),
  started_at: time,
  ended_at: time.nullable(),
});
export type StepView = z.infer<typeof stepView>;

export const runSummary = z.object({
  run_id: z.string(),
  harness_id: z.string(),
  harness_key: z.string(),
  version_id: z.string(),
  version: z.number(),
  team: ownTeam,
  title: z.string().nullable(),
  labels: runLabels,
  priority: z.number(),
  status: runStatus,
  started_by: z.string(),
  created_at: time,
  ended_at: time.nullable(),
  trace_id: z.string(),
  pull_request: pullRequestView.optional().describe('If it has opened one: as the run last saw it.'),
});
export type RunSummary = z.infer<typeof runSummary>;

const waitingOn = z.object({
  reason: z.enum([
    'held',
    'concurrency',
    'no_agent',
    'no_eligible_agent',
    'queued',
    'backoff',
    'released',
    'budget',
    'team_budget',
    'approval',
    'timer',
    'signal',
    'children',
    'paused',
    'call',
    'pull_request',
    'effect',
  ]),
  message: z.string(),
  signal: z.string().optional().describe('With the reason signal, the name to send.'),
});
export type WaitingOn = z.infer<typeof waitingOn>;

const runView = runSummary.extend({
  ...lineage.shape,
  concurrency_key: z.string().optional(),
  input: jsonObject,
  output: jsonValue,
  error: failure.nullable(),
  cancelled: z
    .object({ by: z.string(), reason: z.string().nullable() })
    .nullable()
    .describe('Who cancelled the run, and why.'),
  paused: runPause.nullable().describe('While it is set, no lease is granted and no child starts.'),
  steps: z
    .array(stepView)
    .describe("Past 1000, the first, the latest and each node's last; council.list_steps has all."),
  steps_total: z.number(),
  approvals: z.array(approvalView).describe('The pending ones.'),
  usage: z.object({
    tokens: z.number(),
    cost_usd: z.number(),
    model_calls: z.number(),
    unreported: z
      .number()
      .describe('Attempts that ended without their whole cost. With any, cost_usd is a lower bound.'),
    work_items: z.number(),
    rounds: z.number(),
    duration_sec: z
      .number()
      .describe('Leaves out time queued or paused, and waits for a person, a timer, a signal or children.'),
  }),
  budget: budget.describe('The limits in force.'),
  leases: z
    .array(
      z.object({
        work_item_id: z.string(),
        node: z.string(),
        principal: z.string(),
        agent_id: z.string(),
        attempt: z.number(),
        lease_expires_at: time,
        progress: z.string().nullable(),
      }),
    )
    .describe('Who is working now; the oldest 100.'),
  waiting_on: z.array(waitingOn).describe('Why the run is not moving, in plain words.'),
  next_action: z.string().describe('What someone who follows the run should do now.'),
  workspace: runWorkspace.nullable(),
  change_set: z.array(z.string()).describe("The artifacts that hold the run's code changes, in order."),
});
export type RunView = z.infer<typeof runView>;

const eventView = z.object({
  seq: z.number(),
  type: z.string(),
  at: time,
  actor: z.object({ principal: z.string(), agent_id: z.string().optional() }),
  data: jsonObject,
});
export type EventView = z.infer<typeof eventView>;

const runId = id.describe('From council.start_run or council.list_runs.');
const reads = {
  toolset: 'runs',
  scope: 'team',
  service: 'orchestrator',
  roles: ['viewer'],
  readOnly: true,
} as const;
const steers = { toolset: 'runs', scope: 'team', service: 'orchestrator', roles: ['operator'] } as const;

export const startRun = operation({
  ...steers,
  name: 'council.start_run',
  description:
    'Start a run of a published harness. Give harness_id for its latest published version, or version_id. The run then advances by itself; follow it with council.get_run.',
  input: z.strictObject({
    harness_id: id.optional().describe("A harness's id or key."),
    version_id: id.optional().describe('A published version.'),
    input: jsonObject.optional().describe("The run's input, checked against the harness's input schema."),
    title: shortText.optional().describe('A name for people.'),
    labels: labels
      .optional()
      .describe("Up to 20 pairs of strings to find the run by. They are laid over the harness's own."),
    priority: z
      .number()
      .int()
      .min(-1000)
      .max(1000)
      .default(0)
      .describe('Work of higher runs is claimed first.'),
    budget: budget.optional().describe("Limits for this run. Where the version's are tighter, those hold."),
    workspace: workspaceRequest
      .optional()
      .describe('The code to work on. A harness with a command or a writing executor needs it.'),
    team: forTeam.describe("The team that it is for. By default the harness's, or else your only one."),
    hold: z.boolean().default(false).describe('Stay queued until council.advance_run.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({
    run_id: z.string(),
    status: runStatus,
    trace_id: z.string(),
    joined: z
      .literal(true)
      .optional()
      .describe('No run was started. This is the oldest live one with the same concurrency key.'),
    warning: nameWarning,
  }),
  refusals: [
    'concurrency.full',
    'version.not_published',
    'input.schema_violation',
    'workspace.required',
    'child.cycle',
    'idempotency.conflict',
  ],
});

export const getRun = operation({
  ...reads,
  name: 'council.get_run',
  description:
    "Read a run's status, steps, output, pending approvals and what it waits on. With wait_ms, it returns as soon as the run ends or waits for a person.",
  input: z.strictObject({
    run_id: runId,
    wait_ms: waitMs,
    compact: z
      .boolean()
      .optional()
      .describe(
        'For a poll: about 1 KB and the whole output. steps is empty, a long input or subject is cut, and approvals, leases and waiting_on have their first 3.',
      ),
  }),
  output: runView,
});

export const getStep = operation({
  ...reads,
  name: 'council.get_step',
  description: 'Read one step of a run with its whole output.',
  input: z.strictObject({ step_id: id.describe("From a run's steps.") }),
  output: stepView,
});

export const listSteps = operation({
  ...reads,
  name: 'council.list_steps',
  description:
    "List all of a run's steps, oldest first. The outputs of a page share 2 MiB, and council.get_step gives one that was cut.",
  input: z.strictObject({ run_id: runId, ...paging }),
  output: z.object({ steps: z.array(stepView), next_cursor: nextCursor }),
});

export const getPatch = operation({
  ...reads,
  name: 'council.get_patch',
  description:
    "Read a run's code changes so far, as one patch that git apply takes on what the run started from: its commit, with the uncommitted work that it includes.",
  input: z.strictObject({ run_id: runId }),
  output: z.object({
    patch: z.string().describe('Empty when nothing has changed.'),
    truncated: z.boolean().describe('It passes 4 MiB, and the artifact has the rest.'),
    artifact_id: z.string().nullable().describe('Holds the exact bytes, also of files that are not UTF-8.'),
    commit: z.string().nullable(),
    changed_files: z.array(z.string()).describe('The first 1000.'),
    unmerged: z.array(z.string()).describe('The change sets of branches that have not joined it yet.'),
    uncommitted: runWorkspace.shape.uncommitted,
    warning: z
      .string()
      .nullable()
      .describe('Why not to take the patch: the run was rejected, failed, was cancelled or has not ended.'),
  }),
  refusals: ['workspace.required'],
});

export const listEvents = operation({
  ...reads,
  name: 'council.list_events',
  description: "Read a run's history, oldest first. With wait_ms, it waits for an event after after_seq.",
  input: z.strictObject({
    run_id: runId,
    after_seq: z.number().int().min(0).default(0).describe('Only events after this one.'),
    wait_ms: waitMs,
    ...paging,
    limit: paging.limit.unwrap().default(500).describe('The most events to return.'),
  }),
  output: z.object({ events: z.array(eventView), run_status: runStatus, next_cursor: nextCursor }),
});

export const advanceRun = operation({
  ...steers,
  name: 'council.advance_run',
  description:
    'Start a held run or resume a paused one, and apply deadlines that are due. Otherwise harmless, as runs advance by themselves.',
  input: z.strictObject({ run_id: runId }),
  output: runView,
});

export const retryStep = operation({
  ...steers,
  name: 'council.retry_step',
  description:
    'Reopen a failed run: the step that failed it and the steps cancelled by that failure run again, and finished work is kept. To mend the cause, go back further with from_node, or move to newer code with ref. After budget.exceeded, pass a raised budget. A retry that cannot help is refused, with what would. Only an approver may ask again about what a person rejected.',
  input: z.strictObject({
    run_id: runId,
    step_id: id.optional().describe('By default, the step that failed the run.'),
    from_node: name
      .optional()
      .describe(
        "This node and all after it run again, without their code changes and with loops' counts reset. They get the error or the rejection's comment as feedback.",
      ),
    ref: workspaceRequest.shape.ref.describe(
      'A branch, tag or commit to go on from. The changes that are kept are carried onto it, and gates that approved them ask again.',
    ),
    budget: budget.optional().describe("New limits. Going above the version's needs the role builder."),
    idempotency_key: idempotencyKey,
  }),
  output: runView,
  refusals: ['budget.exceeded', 'workspace.required', 'idempotency.conflict'],
});

export const signalRun = operation({
  ...steers,
  name: 'council.signal_run',
  description:
    'Send a run a signal that one of its wait nodes waits for. A signal that comes early is kept, and each is used once, in order.',
  input: z.strictObject({
    run_id: runId.optional(),
    harness_id: id.optional().describe("In place of run_id, with concurrency_key: a harness's id or key."),
    concurrency_key: z
      .string()
      .max(limits.concurrency_key_chars.max)
      .optional()
      .describe('The signal goes to the oldest live run with this key.'),
    team: forTeam.describe('With concurrency_key: the team whose key it is, as for council.start_run.'),
    signal: name.describe(
      "The config.signal of a wait node. A run's waiting_on names those that it waits for now.",
    ),
    payload: jsonObject
      .optional()
      .describe("Becomes the step's output.payload. It must match the node's schema."),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ run_id: z.string(), run_status: runStatus }),
  refusals: ['signal.unknown', 'input.schema_violation', 'idempotency.conflict'],
});

export const pauseRun = operation({
  ...steers,
  name: 'council.pause_run',
  description:
    'Stop new leases and new children in a run and all of its descendants. Leases that are out finish, and gates can still be decided. council.advance_run resumes it.',
  input: z.strictObject({ run_id: runId, reason: shortText.optional().describe('Why, for those who look.') }),
  output: runView,
});

export const cancelRun = operation({
  ...steers,
  name: 'council.cancel_run',
  description:
    'Cancel a run and its descendants, withdrawing their open work and approvals. Cancelling it again is harmless.',
  input: z.strictObject({
    run_id: runId,
    reason: shortText.optional().describe('Why, for the history.'),
    close_pull_requests: z
      .boolean()
      .optional()
      .describe('Also close the open pull requests of the run and of all its descendants.'),
  }),
  output: runView,
});
