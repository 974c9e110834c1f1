import {
  type ApprovalRow,
  type ApprovalView,
  changedApproval,
  changedPullRequest,
  type DecisionsByNode,
  hasEnded,
  isoTime,
  listedApproval,
  MICRO_USD,
  type RunEvent,
  requestedApproval,
  runIdOf,
  runStream,
  sortByTime,
} from '@synod/contracts';
import type { EventOrigin, Row, View } from '@synod/eventing';
import type { Projection } from '../projection.ts';
import { RunSpending } from '../spending.ts';
import { addLabelled, type LabelledRows, labelledSpendView } from './labelled-spend.ts';
import { createdRow, listedError, runsView, type StoredRun } from './run-rows.ts';

export const approvalsView: View<ApprovalRow> = {
  name: 'approvals',
  filters: ['status', 'team'],
  revision: 1,
};

interface RunRows {
  key: string;
  run?: StoredRun;
  /** The version of the last commit that changed `run`. */
  changed_at: number;
  cost_micro_usd: number;
  /** What each leased item has reported, since a report is its lease's total so far. */
  reported: Map<string, number>;
  approvals: Map<string, Omit<Row<ApprovalView>, 'org'>>;
  decided: DecisionsByNode;
  spending: RunSpending;
  labelled: LabelledRows;
}

function change(rows: RunRows, fields: Partial<StoredRun>): RunRows {
  rows.run &&= { ...rows.run, ...fields };
  return rows;
}

function spend(rows: RunRows, microUsd: number): RunRows {
  rows.cost_micro_usd += microUsd;
  return change(rows, { cost_usd: rows.cost_micro_usd / MICRO_USD });
}

function runIn({ key, run }: RunRows): StoredRun {
  if (!run) throw new Error(`The stream of ${runIdOf(key)} does not start with RunCreated.`);
  return run;
}

function evolve(rows: RunRows, event: RunEvent, origin: EventOrigin): RunRows {
  const { version, at_ms, actor } = origin;
  const line = rows.spending.spentBy(event, at_ms);
  if (line) addLabelled(rows.labelled, { key: rows.key, labels: runIn(rows).labels, version }, line);
  switch (event.type) {
    case 'RunCreated':
      rows.run = createdRow(rows.key, event, origin);
      return rows;
    case 'RunStatusChanged':
      return change(rows, { status: event.status, ended_at: hasEnded(event.status) ? isoTime(at_ms) : null });
    case 'RunFailed':
      return change(rows, { error: listedError(event.error) });
    case 'RunRetried':
      return change(rows, { error: null });
    case 'PullRequestPushed':
    case 'PullRequestChanged':
      return change(rows, { pull_request: changedPullRequest(rows.run?.pull_request, event) });
    case 'UsageReported': {
      const before = rows.reported.get(event.work_item_id) ?? 0;
      rows.reported.set(event.work_item_id, event.usage.cost_micro_usd);
      return spend(rows, event.usage.cost_micro_usd - before);
    }
    case 'ChildReported':
      return spend(rows, event.added.cost_micro_usd);
    case 'LeaseGranted':
    case 'WorkItemCompleted':
      rows.reported.delete(event.work_item_id);
      return rows;
    case 'ApprovalRequested': {
      const id = event.approval_id;
      const body = listedApproval(requestedApproval(runIdOf(rows.key), event, at_ms, rows.decided));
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
    case 'RunCancelled':
    case 'StepStarted':
    case 'StepSkipped':
    case 'ElementsListed':
    case 'ChildRequested':
    case 'ChildRetried':
    case 'ChildrenTakenOver':
    case 'OrdersDelivered':
    case 'ChildrenAbandoned':
    case 'ProgressChanged':
    case 'RunPaused':
    case 'RunResumed':
    case 'PauseInherited':
    case 'WaitStarted':
    case 'SignalReceived':
    case 'SignalUsed':
    case 'CallRequested':
    case 'CallTried':
    case 'WatchEnded':
    case 'WatchHindered':
    case 'PullRequestsWithdrawn':
    case 'PlanApplied':
    case 'StepCompleted':
    case 'PlanConfirmed':
    case 'StepFailed':
    case 'StepCancelled':
    case 'ApprovalUsed':
    case 'WorkItemOpened':
    case 'LeaseReissued':
    case 'LeaseExpired':
    case 'LeaseReleased':
    case 'AttemptFailed':
    case 'WorkItemRequeued':
    case 'WorkItemHeld':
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
  initial: ({ key }) => ({
    key,
    changed_at: 0,
    cost_micro_usd: 0,
    reported: new Map(),
    approvals: new Map(),
    decided: new Map(),
    spending: new RunSpending(),
    labelled: new Map(),
  }),
  evolve(rows, event, origin) {
    const before = rows.run;
    if (evolve(rows, event, origin).run !== before) rows.changed_at = origin.version;
    return rows;
  },
  main: runsView,
  changedAt: (rows) => rows.changed_at,
  mainRow(rows) {
    const body = runIn(rows);
    return { sort: sortByTime(Date.parse(body.created_at), rows.key), body };
  },
  children: [
    {
      view: approvalsView,
      rows(rows) {
        const { title: run_title, harness_key, team, project, labels, started_by } = runIn(rows);
        const ofRun = { run_title, harness_key, team, project, labels, started_by };
        return [...rows.approvals.values()].map((row) => ({ ...row, body: { ...row.body, ...ofRun } }));
      },
    },
    { view: labelledSpendView, rows: ({ labelled }) => [...labelled.values()] },
  ],
};
