import { z } from 'zod';
import { errorBody } from '../errors.ts';
import { id, longText, nextCursor, onlyTeam, ownTeam, paging, time } from '../fields.ts';
import { jsonValue } from '../json.ts';
import { runLabels } from '../labels.ts';
import { limits } from '../limits.ts';
import { operation } from '../operation.ts';

export const approvalStatus = z.enum(['pending', 'approved', 'rejected', 'expired', 'withdrawn']);
export type ApprovalStatus = z.infer<typeof approvalStatus>;

export const approvalDecision = z.enum(['approve', 'reject']);

const decisionView = z.object({
  decision: approvalDecision,
  decided_by: z.string(),
  comment: z.string().nullable(),
  option: z.string().optional(),
  at: time,
});

const earlierDecision = decisionView.extend({ approval_id: z.string(), digest: z.string() });
export type EarlierDecision = z.infer<typeof earlierDecision>;

export const approvalView = z.object({
  approval_id: z.string(),
  run_id: z.string(),
  step_id: z.string(),
  node: z.string(),
  status: approvalStatus,
  message: z.string(),
  subject: jsonValue.describe('What is being approved.'),
  truncated: z.literal(true).optional().describe('Something long was cut; approval.get has all of it.'),
  digest: z.string().describe("The SHA-256 of the subject's canonical JSON."),
  approvers: z.array(z.string()).describe('Principals and group:NAME entries. Empty means any approver.'),
  min_approvals: z.number(),
  allow_requester: z.boolean().describe('Whether whoever started the run may decide.'),
  barred: z
    .array(z.string())
    .optional()
    .describe("Who else may not decide: whoever put or fired the run's trigger."),
  options: z.array(z.string()).optional().describe('An approval must name one of these.'),
  escalation: z
    .object({ at: time, add: z.array(z.string()), done: z.boolean() })
    .optional()
    .describe('Who else may decide, from when on. Once it is done, they are among `approvers`.'),
  decisions: z.array(decisionView),
  earlier_decisions: z
    .array(earlierDecision)
    .describe("The latest 20 decisions on this node's earlier requests in the run, oldest first."),
  requested_at: time,
  expires_at: time.nullable(),
});
export type ApprovalView = z.infer<typeof approvalView>;

/** With what tells it from other runs' requests at the same gate. */
const approvalRow = approvalView.extend({
  run_title: z.string().nullable(),
  harness_key: z.string(),
  team: ownTeam,
  project: z.string().nullable(),
  labels: runLabels,
  started_by: z.string().describe('Who started its run.'),
});
export type ApprovalRow = z.infer<typeof approvalRow>;

const approvals = { toolset: 'approvals', scope: 'team', service: 'orchestrator' } as const;
const approvalId = id.describe("From approval.list or a run's approvals.");

export const listApprovals = operation({
  ...approvals,
  service: 'projector',
  name: 'approval.list',
  description: 'List approval requests, newest first. Use status "pending" for those that wait for a person.',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({
    run_id: id.optional().describe("Only this run's."),
    status: approvalStatus.optional().describe('Only those with this status.'),
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ approvals: z.array(approvalRow), next_cursor: nextCursor }),
});

export const getApproval = operation({
  ...approvals,
  name: 'approval.get',
  description: 'Read one approval request with its whole subject.',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({ approval_id: approvalId }),
  output: approvalView,
});

const verdict = {
  decision: approvalDecision.describe('The decision.'),
  option: id
    .optional()
    .describe("One of the request's options, which an approval of such a request must name."),
  comment: longText.optional().describe('Why. The steps that follow can read it.'),
};

export const decideApproval = operation({
  ...approvals,
  name: 'approval.decide',
  audit: { details: ['run_id', 'decision', 'digest'] },
  description:
    "Approve or reject a pending request, on a person's behalf. One rejection rejects. Repeating a decision is harmless; a comment that comes too late to be stored is refused.",
  roles: ['approver'],
  input: z.strictObject({
    approval_id: approvalId,
    ...verdict,
    digest: id.optional().describe('The digest of the subject that was read. Another one is refused.'),
  }),
  narrowedBy: ['digest'],
  output: approvalView.extend({ run_status: z.string() }),
  refusals: ['approval.stale'],
});

export const decideApprovals = operation({
  ...approvals,
  name: 'approval.decide_many',
  audit: { details: ['run_id', 'decision', 'digest'] },
  description:
    "Give one decision on many pending requests, on a person's behalf. Each is decided by itself, so read every result.",
  roles: ['approver'],
  input: z.strictObject({
    approvals: z
      .array(z.strictObject({ approval_id: id, digest: id }))
      .min(1)
      .max(limits.bulk_targets.max)
      .describe('The requests, each with the digest of the subject that was read.'),
    ...verdict,
  }),
  output: z.object({
    results: z.array(
      z.object({
        approval_id: z.string(),
        ok: z.boolean(),
        status: approvalStatus.optional(),
        error: errorBody.optional(),
      }),
    ),
  }),
});
