import { z } from 'zod';
import { id, longText, nextCursor, paging, time } from '../fields.ts';
import { jsonValue } from '../json.ts';
import { operation } from '../operation.ts';

export const approvalStatus = z.enum(['pending', 'approved', 'rejected', 'expired', 'withdrawn']);
export type ApprovalStatus = z.infer<typeof approvalStatus>;

export const approvalDecision = z.enum(['approve', 'reject']);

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
  decisions: z.array(
    z.object({
      decision: approvalDecision,
      decided_by: z.string(),
      comment: z.string().nullable(),
      at: time,
    }),
  ),
  requested_at: time,
  expires_at: time.nullable(),
});
export type ApprovalView = z.infer<typeof approvalView>;

const approvalId = id.describe("From approval.list or a run's approvals.");

export const listApprovals = operation({
  name: 'approval.list',
  description: 'List approval requests, newest first. Use status "pending" for those that wait for a person.',
  toolset: 'approvals',
  service: 'projector',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({
    run_id: id.optional().describe("Only this run's."),
    status: approvalStatus.optional().describe('Only those with this status.'),
    ...paging,
  }),
  output: z.object({ approvals: z.array(approvalView), next_cursor: nextCursor }),
});

export const getApproval = operation({
  name: 'approval.get',
  description: 'Read one approval request with its whole subject.',
  toolset: 'approvals',
  service: 'orchestrator',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({ approval_id: approvalId }),
  output: approvalView,
});

export const decideApproval = operation({
  name: 'approval.decide',
  description:
    "Approve or reject a pending request, on a person's behalf. One rejection rejects. Repeating a decision is harmless.",
  toolset: 'approvals',
  service: 'orchestrator',
  roles: ['approver'],
  input: z.strictObject({
    approval_id: approvalId,
    decision: approvalDecision.describe('The decision.'),
    comment: longText.optional().describe('Why. The steps that follow can read it.'),
    digest: id.optional().describe('The digest of the subject that was read. Another one is refused.'),
  }),
  output: approvalView.extend({ run_status: z.string() }),
  refusals: ['approval.stale'],
});
