import type { EventView, RunEvent } from '@synod/contracts';

/** A stretch of time that a step spent in one way. */
export interface Span {
  kind: 'queue' | 'attempt' | 'approval' | 'timer' | 'signal' | 'children' | 'forge';
  /** How it ended, or `running` or `pending` until it has. */
  status: string;
  fromMs: number;
  toMs?: number;
  agent?: string;
  error?: string;
}

/** A work item, an approval or a wait, and its spans in order. */
export interface Lane {
  id: string;
  label: string;
  prompt?: string;
  spans: Span[];
}

/** By step id. */
export type History = ReadonlyMap<string, Lane[]>;

/** Tells from a run's events how each step spent its time. */
export function historyOf(events: readonly EventView[]): History {
  const steps = new Map<string, Lane[]>();
  const lanes = new Map<string, Lane>();
  const rounds = new Map<string, number>();
  const commands = new Set<string>();

  function open(stepId: string, lane: Lane): Lane {
    lanes.set(lane.id, lane);
    if (!steps.get(stepId)?.push(lane)) steps.set(stepId, [lane]);
    return lane;
  }

  /** Ends a lane's open span, if it has one. */
  function end(id: string, toMs: number, status: string, error?: string): Lane | null {
    const lane = lanes.get(id) ?? null;
    const last = lane?.spans.at(-1);
    if (last && last.toMs === undefined) Object.assign(last, { toMs, status, error });
    return lane;
  }

  /** Returns the event's lane or null, so that it does not compile while an event has no case. */
  function apply(event: RunEvent, atMs: number): Lane | null {
    const queued: Span = { kind: 'queue', status: 'pending', fromMs: atMs };
    switch (event.type) {
      case 'RoundOpened':
        rounds.set(event.step_id, event.round);
        return null;
      case 'WorkItemOpened': {
        const { work_item_id: id, step_id, prompt, seat, index, kind } = event;
        if (kind === 'command') commands.add(id);
        const round = kind === 'debate' ? `round ${rounds.get(step_id)}, ` : '';
        const label = seat
          ? `${round}seat ${seat.number}`
          : kind === 'join'
            ? 'preparing the code'
            : kind === 'pull_request'
              ? 'pushing the code'
              : `item ${(index ?? 0) + 1}`;
        return open(step_id, { id, label, prompt, spans: [queued] });
      }
      case 'LeaseGranted': {
        const lane = end(event.work_item_id, atMs, 'claimed');
        lane?.spans.push({ kind: 'attempt', status: 'running', fromMs: atMs, agent: event.agent.agent_id });
        return lane;
      }
      case 'WorkItemRequeued': {
        const lane = lanes.get(event.work_item_id) ?? null;
        if (lane?.spans.at(-1)?.toMs !== undefined) lane.spans.push(queued);
        return lane;
      }
      case 'WorkItemCompleted':
        return commands.has(event.work_item_id) && event.output.passed === false
          ? end(event.work_item_id, atMs, 'failed', `It exited with ${event.output.exit_code}.`)
          : end(event.work_item_id, atMs, 'completed');
      case 'AttemptFailed':
        return end(event.work_item_id, atMs, 'failed', event.error);
      case 'WorkItemFailed':
        return end(event.work_item_id, atMs, 'failed', event.error.message);
      case 'LeaseExpired':
        return end(event.work_item_id, atMs, event.reason);
      case 'LeaseReleased':
        return end(event.work_item_id, atMs, 'released');
      case 'WorkItemWithdrawn':
        return end(event.work_item_id, atMs, 'withdrawn');
      case 'ApprovalRequested':
        return open(event.step_id, {
          id: event.approval_id,
          label: 'approval',
          spans: [{ ...queued, kind: 'approval' }],
        });
      case 'ApprovalClosed':
        return end(event.approval_id, atMs, event.status);
      case 'WaitStarted': {
        const kind = event.signal ? 'signal' : 'timer';
        return open(event.step_id, { id: event.step_id, label: kind, spans: [{ ...queued, kind }] });
      }
      case 'StepStarted':
        if (event.node_type !== 'watch_pull_request') return null;
        return open(event.step_id, {
          id: event.step_id,
          label: 'pull request',
          spans: [{ ...queued, kind: 'forge' }],
        });
      case 'ChildRequested':
      case 'ChildrenTakenOver':
        if (lanes.has(event.step_id)) return null;
        return open(event.step_id, {
          id: event.step_id,
          label: 'children',
          spans: [{ ...queued, kind: 'children' }],
        });
      case 'StepFailed':
        return end(event.step_id, atMs, 'failed');
      case 'StepCompleted':
        return end(event.step_id, atMs, event.outcome ?? 'done');
      case 'StepCancelled':
        return end(event.step_id, atMs, 'cancelled');

      case 'RunCreated':
      case 'RunStarted':
      case 'SlotRequested':
      case 'SlotTaken':
      case 'SlotReturned':
      case 'CommitPinned':
      case 'RunCompleted':
      case 'RunFailed':
      case 'RunCancelled':
      case 'RunRetried':
      case 'RunStatusChanged':
      case 'RunClockChanged':
      case 'StepSkipped':
      case 'ElementsListed':
      case 'ChildRetried':
      case 'ChildReported':
      case 'OrdersDelivered':
      case 'ChildrenAbandoned':
      case 'ProgressChanged':
      case 'RunPaused':
      case 'RunResumed':
      case 'PauseInherited':
      case 'PlanConfirmed':
      case 'PlanApplied':
      case 'UsageReported':
      case 'LeaseReissued':
      case 'WorkItemHeld':
      case 'SignalReceived':
      case 'SignalUsed':
      case 'CallRequested':
      case 'CallTried':
      case 'PullRequestPushed':
      case 'PullRequestChanged':
      case 'WatchEnded':
      case 'WatchHindered':
      case 'PullRequestsWithdrawn':
      case 'ApprovalEscalated':
      case 'ApprovalDecided':
      case 'ApprovalUsed':
      case 'ProposalSubmitted':
      case 'ProposalRevised':
      case 'ProposalWithdrawn':
      case 'ClaimAdded':
      case 'EvidenceAdded':
      case 'CritiqueSubmitted':
      case 'CritiqueAnswered':
      case 'VoteCast':
      case 'RulingRecorded':
      case 'RoundResumed':
      case 'RoundClosed':
      case 'DecisionMade':
      case 'EffectRequested':
      case 'EffectStarted':
      case 'EffectFailed':
      case 'EffectSettled':
        return null;
    }
  }

  for (const { type, data, at } of events) apply({ ...data, type } as RunEvent, Date.parse(at));
  return steps;
}
