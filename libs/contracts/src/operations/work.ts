import { z } from 'zod';
import { diffReport, paths, workspaceContext, workspaceFailureCode } from '../code.ts';
import { seatView } from '../deliberation-view.ts';
import { id, longText, name, nameWarning, nextCursor, paging, shortText, time, waitMs } from '../fields.ts';
import { jsonObject, jsonValue } from '../json.ts';
import { operation } from '../operation.ts';
import { pushOrder } from '../pushes.ts';
import { sandboxDenials, taskMode } from '../tasks/fields.ts';
import { runStatus } from './runs.ts';

const attemptEnd = z.enum(['expired', 'timed_out', 'failed']);

export const workContext = z.object({
  prompt: z.string().describe('What to do.'),
  output_schema: jsonObject.nullable().describe('The JSON Schema that the output must match.'),
  next_action: z.string(),
  run_input: jsonObject.optional(),
  role: z.object({ key: z.string(), instructions: z.string().nullable() }).optional(),
  predecessors: jsonObject.optional().describe('The outputs of the steps that fed this one, by node key.'),
  feedback: z
    .array(
      z.object({
        node: z.string(),
        outcome: z.string(),
        message: z.string(),
        output_tail: z.string().optional(),
      }),
    )
    .optional()
    .describe('Comments from the gates, and errors of the failed steps, that led here or to a retry.'),
  before_retry: jsonObject
    .optional()
    .describe(
      "By node key, this node's output and the work that failed the run, before a retry undid them and their code.",
    ),
  all_steps: jsonObject.optional().describe("Every node's latest output, by node key."),
  item: jsonValue.optional().describe('In a for_each, the element to work on.'),
  index: z.number().optional().describe("In a for_each, the element's position from 0."),
  previous_attempt: z.object({ attempt: z.number(), reason: attemptEnd, error: z.string() }).optional(),
  artifacts: z
    .array(z.object({ node: z.string(), artifact_id: z.string() }))
    .optional()
    .describe('What the steps shown here handed in. Read one with artifact.get.'),
  workspace: workspaceContext.optional().describe("The run's code, as this step finds it."),
  executor: z
    .object({
      agent: z.string(),
      model: z.string().optional(),
      mode: taskMode,
      sandbox: z.string().optional(),
      mcp_servers: z.array(z.string()).optional(),
    })
    .optional()
    .describe('The coding agent that a runner does this work with.'),
  command: z.array(z.string()).optional().describe('For a runner: the program to run, and its arguments.'),
  push: pushOrder.optional().describe('For a runner: what to commit and push.'),
  timeout_sec: z
    .number()
    .optional()
    .describe('For a runner: when to stop the command, counted from the claim.'),
  deliberation: seatView.optional().describe('For a seat of a council.'),
  flow_node_schema: jsonObject.optional().describe('The JSON Schema of each entry of output.flow_nodes.'),
  omitted: z
    .array(z.object({ part: z.string(), reason: z.enum(['too_large', 'for_each_list']) }))
    .optional()
    .describe('What is cut short here, as JSON pointers. work.read_context reads each whole.'),
});
export type WorkContext = z.infer<typeof workContext>;

/** Ends the `next_action` of a context that has `omitted`. */
export const READ_THE_REST = 'The parts that omitted names are cut short; work.read_context reads them.';

const claim = z.object({
  work_item_id: z.string(),
  lease_token: z.string().describe('A secret. Pass it to every later call about this item.'),
  lease_expires_at: time,
  attempt: z.number(),
  run_id: z.string(),
  harness_key: z.string(),
  node: z.string(),
  role: z.string(),
  kind: z.string().describe("The node's type, or join for a runner that is to merge change sets."),
  round: z.number().optional(),
  deliberation_id: z.string().optional(),
  context: workContext,
  traceparent: z.string(),
});
export type Claim = { claimed: true } & z.infer<typeof claim>;

const noClaimReason = z.enum(['no_work', 'already_seated', 'not_eligible', 'waiting_for_user', 'run_ended']);
export type NoClaimReason = z.infer<typeof noClaimReason>;

const claimResult = z.object({
  claimed: z.boolean(),
  reason: noClaimReason.optional().describe('Why nothing was claimed.'),
  next_action: z.string().optional(),
  warning: nameWarning,
  ...claim.partial().shape,
});
export type ClaimResult = z.infer<typeof claimResult>;

const agentId = name.describe('A name that you choose for yourself and keep between calls.');
const filters = {
  run_id: id.optional().describe('Only work of this run.'),
  role: name.optional().describe('Only work of this role.'),
  harness: id.optional().describe('Only work of the harness with this key or id.'),
};
const capabilities = z.array(name).max(100).describe('What you can do. An item may require some.');

const claimRequest = z.strictObject({
  agent_id: agentId,
  work_item_id: id.optional().describe('Only this item.'),
  ...filters,
  capabilities: capabilities.default([]),
  model: name.optional().describe('The model that you run on.'),
  lease_sec: z
    .number()
    .int()
    .min(1)
    .max(3600)
    .default(300)
    .describe('How long the lease lasts without a call.'),
  wait_ms: waitMs,
  idempotency_key: name
    .optional()
    .describe(
      'A new one for each claim. If the answer is lost, repeat the call: you get the same item under a new token.',
    ),
});

const lease = {
  lease_token: id.describe('From work.claim.'),
  work_item_id: id.optional().describe('If given, it must be the item that the token is for.'),
};

export const usageAmounts = {
  tokens: z.number().int().min(0).max(1e11),
  cost_usd: z.number().min(0).max(1e5),
  model_calls: z.number().int().min(0).max(1e9),
};

const usageReport = z
  .strictObject({
    ...usageAmounts,
    partial: z.boolean().describe('True if cost_usd leaves something out.'),
  })
  .partial()
  .optional()
  .describe('What you have used under this lease so far, in total.');
export type UsageReport = z.infer<typeof usageReport>;

const availableItem = z.object({
  work_item_id: z.string(),
  run_id: z.string(),
  harness_key: z.string(),
  node: z.string(),
  role: z.string(),
  kind: z.string(),
  capabilities: z.array(z.string()),
});
export type AvailableItem = z.infer<typeof availableItem>;

/** The refusals of a call from a lease that a tools policy can forbid or hold for approval. */
export const policedRefusals = ['lease.lost', 'policy.denied', 'approval.required'] as const;

const work = { toolset: 'work', scope: 'team', roles: ['worker'] } as const;
const leased = { ...work, service: 'orchestrator', refusals: ['lease.lost'] } as const;
const handedBack = z.object({ work_item_id: z.string(), run_status: runStatus });

export const listAvailableWork = operation({
  ...work,
  service: 'leases',
  name: 'work.list_available',
  description: 'List open work items in the order they would be claimed. To take one, call work.claim.',
  readOnly: true,
  input: z.strictObject({
    ...filters,
    capabilities: capabilities.optional().describe('Only work that these capabilities are enough for.'),
    agent_id: agentId.optional().describe('Only work that this agent is not barred from.'),
    ...paging,
  }),
  output: z.object({ items: z.array(availableItem), next_cursor: nextCursor, warning: nameWarning }),
});

export const claimWork = operation({
  ...work,
  service: 'leases',
  name: 'work.claim',
  description:
    'Take one work item under a lease. Do what context.prompt says, then call work.complete with the lease_token. Pass wait_ms to wait for work.',
  input: claimRequest,
  output: claimResult,
  refusals: ['work.taken', 'idempotency.conflict'],
});

export const getWorkContext = operation({
  ...leased,
  name: 'work.get_context',
  description: 'Read the prompt and context of the work item that you hold again.',
  readOnly: true,
  input: z.strictObject(lease),
  output: z.object({ context: workContext }),
  refusals: policedRefusals,
});

export const readWorkContext = operation({
  ...leased,
  name: 'work.read_context',
  description: 'Read a part that context.omitted names, in pages. Joined, their texts are its JSON.',
  readOnly: true,
  input: z.strictObject({
    ...lease,
    part: z.string().max(10_000).describe('A JSON pointer into the context, such as /predecessors/draft.'),
    max_chars: z
      .number()
      .int()
      .min(1)
      .max(500_000)
      .default(50_000)
      .describe("About how long a page's text is."),
    cursor: paging.cursor,
  }),
  output: z.object({ text: z.string(), next_cursor: nextCursor }),
});

export const heartbeatWork = operation({
  ...leased,
  name: 'work.heartbeat',
  description: 'Renew your lease during long work. Call it before lease_expires_at.',
  input: z.strictObject({
    ...lease,
    progress: shortText.optional().describe('A line on how it is going, shown to people who watch the run.'),
    usage: usageReport,
  }),
  output: z.object({
    lease_expires_at: time,
    budget_left: z
      .record(z.string(), z.number())
      .describe("What remains of each limit that the run's budget sets, named as in a run's usage."),
    run_status: runStatus.describe(
      'If the usage passed the budget, the run has failed and the lease is over.',
    ),
  }),
});

export const completeWork = operation({
  ...leased,
  name: 'work.complete',
  description:
    'Hand in the result of your work item. If the output does not match context.output_schema, the lease stays and you can correct it. Pass claim_next to take your next item in the same call.',
  input: z.strictObject({
    ...lease,
    output: jsonObject.optional().describe('Your result, as a JSON object.'),
    usage: usageReport,
    artifact_ids: z.array(id).max(100).optional().describe('Artifacts to hand on to the next steps.'),
    change_set: id
      .optional()
      .describe('An artifact of yours that holds a binary git patch against the code in context.workspace.'),
    diff: diffReport.optional().describe('For runners only.'),
    discarded_files: paths.optional().describe('Files that you wrote and that no change set holds.'),
    sandbox_denials: sandboxDenials.optional(),
    claim_next: claimRequest
      .partial({ agent_id: true })
      .optional()
      .describe(
        "The arguments of work.claim, whose result comes back as next. agent_id defaults to this lease's.",
      ),
  }),
  output: handedBack.extend({ warning: z.string().optional(), next: claimResult.optional() }),
  refusals: [
    ...policedRefusals,
    'output.schema_violation',
    'proposal.missing',
    'vote.missing',
    'decision.missing',
    'task_plan.invalid',
    'workspace.required',
  ],
});

export const failWork = operation({
  ...leased,
  name: 'work.fail',
  description: 'Report that you could not do your work item. It uses an attempt, and another may follow.',
  input: z.strictObject({
    ...lease,
    error: longText.min(1).describe('What went wrong. The next attempt is told.'),
    retryable: z.boolean().default(true).describe('False fails the step at once.'),
    code: workspaceFailureCode
      .optional()
      .describe('If the workspace was the trouble, the code that the step fails with.'),
    details: jsonObject.optional().describe("Facts for the step's error."),
    sandbox_denials: sandboxDenials.optional(),
    usage: usageReport,
  }),
  output: handedBack.extend({ will_retry: z.boolean() }),
});

export const releaseWork = operation({
  ...leased,
  name: 'work.release',
  description: 'Give a work item back so that another agent can take it. Uses no attempt.',
  input: z.strictObject({
    ...lease,
    retry_after_sec: z
      .number()
      .min(0)
      .max(86_400)
      .optional()
      .describe('Keep it out of the queue for this long.'),
    reason: shortText.optional().describe('Why, for people who watch the run.'),
  }),
  output: handedBack,
});
