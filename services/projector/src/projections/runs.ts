import {
  type ApprovalView,
  changedApproval,
  type DecisionsByNode,
  hasEnded,
  isoTime,
  listedApproval,
  type RunEvent,
  type RunSummary,
  requestedApproval,
  runIdOf,
  runStream,
  sortByTime,
} from '@synod/contracts';
import type { EventOrigin, Row, View } from '@synod/eventing';
import type { Projection } from '../projection.ts';

export const runsView: View<RunSummary> = { name: 'runs', filters: ['status', 'harness_id', 'harness_key'] };
export const approvalsView: View<ApprovalView> = { name: 'approvals', filters: ['status'] };

interface RunRows {
  key: string;
  run?: Pick<Row<RunSummary>, 'sort' | 'body'>;
  approvals: Map<string, Omit<Row<ApprovalView>, 'org'>>;
  decided: DecisionsByNode;
}

function evolve(rows: RunRows, event: RunEvent, { version, at_ms, actor }: EventOrigin): RunRows {
  const run_id = runIdOf(rows.key);
  switch (event.type) {
    case 'RunCreated': {
      const { harness_id, harness_key, version_id, title, labels = {}, priority, trace_id } = event;
      const harness = { harness_id, harness_key, version_id, version: event.version };
      const start = { started_by: actor.principal, created_at: isoTime(at_ms), ended_at: null };
      rows.run = {
        sort: sortByTime(at_ms, rows.key),
        body: { run_id, ...harness, title, labels, priority, status: 'queued', ...start, trace_id },
      };
      return rows;
    }
    case 'RunStatusChanged':
      if (rows.run) {
        const ended_at = hasEnded(event.status) ? isoTime(at_ms) : null;
        rows.run.body = { ...rows.run.body, status: event.status, ended_at };
      }
      return rows;
    case 'ApprovalRequested': {
      const id = event.approval_id;
      const body = listedApproval(requestedApproval(run_id, event, at_ms, rows.decided));
      rows.approvals.set(id, { id, version, sort: sortByTime(at_ms, id), body });
      return rows;
    }
    case 'ApprovalEscalated':
    case 'ApprovalDecided':
    case 'ApprovalClosed': {
      const row = rows.approvals.get(event.approval_id);
      const body =
        row && listedApproval(changedApproval(row.body, event, actor.principal, at_ms, rows.decided));
      if (body) rows.approvals.set(row.id, { ...row, version, body });
      return rows;
    }
    case 'RunStarted':
    case 'RunClockChanged':
    case 'SlotRequested':
    case 'SlotTaken':
    case 'SlotReturned':
    case 'CommitPinned':
    case 'RunCompleted':
    case 'RunFailed':
    case 'RunCancelled':
    case 'RunRetried':
    case 'StepStarted':
    case 'StepSkipped':
    case 'ElementsListed':
    case 'WaitStarted':
    case 'SignalReceived':
    case 'SignalUsed':
    case 'PlanApplied':
    case 'StepCompleted':
    case 'PlanConfirmed':
    case 'StepFailed':
    case 'StepCancelled':
    case 'ApprovalUsed':
    case 'WorkItemOpened':
    case 'LeaseGranted':
    case 'UsageReported':
    case 'LeaseReissued':
    case 'LeaseExpired':
    case 'LeaseReleased':
    case 'AttemptFailed':
    case 'WorkItemRequeued':
    case 'WorkItemHeld':
    case 'WorkItemCompleted':
    case 'WorkItemFailed':
    case 'WorkItemWithdrawn':
    case 'ProposalSubmitted':
    case 'ProposalRevised':
    case 'ProposalWithdrawn':
    case 'ClaimAdded':
    case 'EvidenceAdded':
    case 'CritiqueSubmitted':
    case 'CritiqueAnswered':
    case 'RoundOpened':
    case 'RoundResumed':
    case 'RoundClosed':
    case 'VoteCast':
    case 'RulingRecorded':
    case 'DecisionMade':
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      return rows;
  }
}

export const runProjection: Projection<RunRows, RunEvent> = {
  kind: runStream,
  initial: ({ key }) => ({ key, approvals: new Map(), decided: new Map() }),
  evolve,
  main: runsView,
  mainRow({ key, run }) {
    if (!run) throw new Error(`The stream of ${runIdOf(key)} does not start with RunCreated.`);
    return run;
  },
  children: { view: approvalsView, rows: ({ approvals }) => [...approvals.values()] },
};
