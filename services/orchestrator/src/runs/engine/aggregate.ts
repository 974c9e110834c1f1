import { hasEnded, type RunEvent, runStream, withoutValues } from '@synod/contracts';
import type { Aggregate, EventOrigin } from '@synod/eventing';
import { evolveEffects } from '../../effects/state.ts';
import { evolveApproval } from '../approvals/approvals.ts';
import { takeWatchEnd } from '../code/branch.ts';
import { evolveSlot } from '../concurrency.ts';
import { itemOf, stepOf } from '../lookup.ts';
import { keepSignal } from '../nodes/wait.ts';
import { evolveWithdrawal } from '../pull-request/closing.ts';
import { evolvePullRequest } from '../pull-request/state.ts';
import type { Run, Step } from '../state.ts';
import { evolveCall } from '../steps/calls.ts';
import { traceparentOf } from '../trace.ts';
import { evolveChildren } from '../tree/children.ts';
import { evolvePause } from '../tree/pause.ts';
import { beginCommit, charged } from './allowance.ts';
import { evolveWork } from './items.ts';
import { createdRun, evolveLifecycle } from './lifecycle.ts';
import { react } from './react.ts';
import { evolveStep } from './steps.ts';
import { lighten, weightOf } from './weight.ts';

/** A run's stream holds no run until its first event. */
export interface RunStream {
  key: string;
  run?: Run;
}

export const runAggregate: Aggregate<RunStream, RunEvent> = {
  kind: runStream,
  inNotice: withoutValues,
  initial: ({ key }) => ({ key }),
  evolve(stream, event, origin) {
    if (event.type === 'RunCreated') stream.run = createdRun(stream.key, event, origin);
    else if (stream.run) {
      if (stream.run.commit.version !== origin.version) beginCommit(stream.run, origin.version);
      evolve(stream.run, event, origin);
    } else throw new Error(`The stream starts with ${event.type}.`);
    countEvent(stream.run.eventCounts, origin.version);
    return stream;
  },
  react: ({ run }, nowMs) => (run ? charged(run, (mayMove) => react(run, nowMs, mayMove)) : []),
  weigh: ({ run }) => weightOf(run),
  lighten: ({ run }, maxBytes, missed) => run && lighten(run, maxBytes, missed),
  hasEnded: ({ run }) =>
    run !== undefined && hasEnded(run.status) && run.effects.size === 0 && run.children.live.size === 0,
  traceparent: ({ run }) => run && traceparentOf(run, run.id),
};

function countEvent(counts: number[], version: number): void {
  while (counts.length <= version) counts.push(counts.at(-1) ?? 0);
  counts[version] = (counts[version] ?? 0) + 1;
}

function evolve(run: Run, event: Exclude<RunEvent, { type: 'RunCreated' }>, origin: EventOrigin): void {
  switch (event.type) {
    case 'RunStarted':
    case 'CommitPinned':
    case 'RunCompleted':
    case 'RunFailed':
    case 'RunCancelled':
    case 'RunRetried':
    case 'RunStatusChanged':
    case 'RunClockChanged':
      evolveLifecycle(run, event, origin);
      break;
    case 'StepStarted':
    case 'StepSkipped':
    case 'StepCompleted':
    case 'StepFailed':
    case 'StepCancelled':
      evolveStep(run, event, origin);
      break;
    case 'ApprovalRequested':
    case 'ApprovalEscalated':
    case 'ApprovalDecided':
    case 'ApprovalClosed':
    case 'ApprovalUsed':
      evolveApproval(run, event, origin);
      break;
    case 'WorkItemOpened':
    case 'LeaseGranted':
    case 'LeaseReissued':
    case 'UsageReported':
    case 'LeaseExpired':
    case 'LeaseReleased':
    case 'AttemptFailed':
    case 'WorkItemRequeued':
    case 'WorkItemHeld':
    case 'WorkItemCompleted':
    case 'WorkItemFailed':
    case 'WorkItemWithdrawn':
      evolveWork(run, event, origin);
      break;
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      evolveEffects(run.effects, event);
      break;
    case 'SlotRequested':
    case 'SlotTaken':
    case 'SlotReturned':
      evolveSlot(run, event);
      break;
    case 'ChildRequested':
    case 'ChildRetried':
    case 'ChildReported':
    case 'OrdersDelivered':
    case 'ChildrenAbandoned':
      evolveChildren(run, event);
      break;
    case 'ProgressChanged':
      run.progress = event;
      break;
    case 'RunPaused':
    case 'RunResumed':
    case 'PauseInherited':
      evolvePause(run, event, origin);
      break;
    case 'CallRequested':
    case 'CallTried':
      evolveCall(run, stepOf(run, event.step_id), event);
      break;
    case 'PullRequestPushed':
    case 'PullRequestChanged':
      evolvePullRequest(run, event);
      break;
    case 'PullRequestsWithdrawn':
      evolveWithdrawal(run);
      break;
    case 'SignalReceived':
      keepSignal(run, event, origin);
      break;
    case 'WatchEnded':
      takeWatchEnd(run, event);
      evolveOwn(run, stepOf(run, event.step_id), event, origin);
      break;
    case 'WaitStarted':
    case 'WatchHindered':
    case 'SignalUsed':
    case 'ElementsListed':
    case 'ChildrenTakenOver':
    case 'PlanConfirmed':
    case 'PlanApplied':
    case 'RoundOpened':
    case 'RoundResumed':
    case 'RoundClosed':
    case 'DecisionMade':
      evolveOwn(run, stepOf(run, event.step_id), event, origin);
      break;
    case 'ProposalSubmitted':
    case 'ProposalRevised':
    case 'ProposalWithdrawn':
    case 'ClaimAdded':
    case 'EvidenceAdded':
    case 'CritiqueSubmitted':
    case 'CritiqueAnswered':
    case 'VoteCast':
    case 'RulingRecorded':
      evolveOwn(run, itemOf(run, event.work_item_id).step, event, origin);
      break;
    default:
      event satisfies never;
  }
}

/** For the events that belong to one type of node. */
function evolveOwn(run: Run, step: Step, event: RunEvent, origin: EventOrigin): void {
  step.behaviour.evolve?.(run, step, event, origin);
}
