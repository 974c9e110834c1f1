import {
  type EffectEvent,
  type EndedAttempt,
  isUnreported,
  MICRO_USD,
  type RunEvent,
  type RunEventOf,
  runIdOf,
  runStream,
  type Usage,
} from '@synod/contracts';
import type { Commit } from '@synod/eventing';
import type { Attributes } from '@synod/telemetry';
import {
  agentAttributes,
  type SpanEnding,
  type SpanOutline,
  type SpanStory,
  type TraceSource,
} from './outline.ts';

interface Item {
  step_id: string;
  role: string;
  kind: string;
  /** The attempt under way. */
  attempt?: Omit<EndedAttempt, 'kind' | 'ended'>;
  place: Attributes;
  leases: number;
  waits: number;
}

type ItemEvent = Extract<
  RunEvent,
  { type: `WorkItem${string}` | `Lease${string}` | 'UsageReported' | 'AttemptFailed' }
>;
type AttemptEnding = SpanEnding & { outcome: EndedAttempt['ended'] };

export const runTraces: TraceSource<RunEvent> = {
  kind: runStream,
  storyOf: (outline, key) => new RunStory(outline, runIdOf(key)),
};

/** A run's root holds its steps, and a step its waits for an agent, its attempts and its waits for a person. */
class RunStory implements SpanStory<RunEvent> {
  private harness = '';
  private countsUnreported = false;
  /** A retry of a failed run begins another. */
  private labels: Record<string, string> = {};
  private stretch = 0;
  private readonly items = new Map<string, Item>();
  private readonly effectKinds = new Map<string, string>();

  constructor(
    private readonly outline: SpanOutline,
    private readonly runId: string,
  ) {}

  tell(event: RunEvent, commit: Commit): void {
    const { outline, runId } = this;
    const { at_ms } = commit;
    switch (event.type) {
      case 'RunCreated':
        this.countsUnreported = event.counts_unreported ?? false;
        this.begin(event, commit);
        return;
      case 'CommitPinned': {
        const { commit: id, uncommitted } = event;
        const files = uncommitted?.included ? uncommitted.files.length : undefined;
        outline.note(this.stretchId, { 'synod.code.commit': id, 'synod.code.uncommitted_files': files });
        return;
      }
      case 'SlotRequested':
        outline.start(`${this.stretchId}/slot`, this.stretchId, 'wait_for_slot', at_ms, {});
        return;
      case 'SlotTaken':
        outline.end(`${this.stretchId}/slot`, at_ms, { outcome: 'taken' });
        return;
      case 'RunRetried':
        this.startStretch(at_ms);
        outline.note(this.stretchId, {
          'synod.retry.from_node': event.from_node,
          'synod.retry.ref': event.ref,
        });
        return;
      case 'RunCompleted':
        outline.end(this.stretchId, at_ms, { outcome: 'completed' });
        return;
      case 'RunFailed':
        outline.end(this.stretchId, at_ms, { outcome: 'failed', error: event.error.code });
        return;
      case 'RunCancelled':
        outline.end(this.stretchId, at_ms, { outcome: 'cancelled' });
        return;
      case 'StepStarted': {
        const { step_id, node, node_type, iteration } = event;
        const attributes = { 'synod.node': node, 'synod.node_type': node_type, 'synod.iteration': iteration };
        outline.start(step_id, runId, `step ${node}`, at_ms, attributes);
        return;
      }
      case 'StepCompleted':
        outline.end(event.step_id, at_ms, { outcome: 'completed' });
        return;
      case 'StepFailed':
        outline.end(event.step_id, at_ms, { outcome: 'failed', error: event.error.code });
        return;
      case 'StepCancelled':
        outline.end(event.step_id, at_ms, { outcome: 'cancelled' });
        return;
      case 'ApprovalRequested': {
        const { approval_id, step_id, node, work_item_id } = event;
        const attributes = {
          'synod.node': node,
          'synod.approval_id': approval_id,
          'synod.work_item_id': work_item_id,
        };
        outline.start(approval_id, step_id, 'wait_for_person', at_ms, attributes);
        return;
      }
      case 'ChildRequested':
        outline.note(event.step_id, { 'synod.child_harness': event.harness });
        return;
      case 'WaitStarted':
        outline.note(event.step_id, { 'synod.signal': event.signal });
        return;
      case 'ApprovalEscalated':
        outline.note(event.approval_id, { 'synod.escalated': true });
        return;
      case 'ApprovalDecided':
        outline.note(event.approval_id, { 'synod.option': event.option });
        return;
      case 'ApprovalClosed':
        outline.end(event.approval_id, at_ms, { outcome: event.status });
        return;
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
        this.tellOfItem(event, at_ms);
        return;
      case 'EffectRequested':
      case 'EffectStarted':
      case 'EffectFailed':
      case 'EffectSettled':
        this.tellOfEffect(event, at_ms);
        return;
      case 'RunStarted':
      case 'RunClockChanged':
      case 'RunStatusChanged':
      case 'StepSkipped':
      case 'ElementsListed':
      case 'ChildRetried':
      case 'ChildrenTakenOver':
      case 'ChildReported':
      case 'OrdersDelivered':
      case 'ChildrenAbandoned':
      case 'ProgressChanged':
      case 'RunPaused':
      case 'RunResumed':
      case 'PauseInherited':
      case 'SignalReceived':
      case 'SignalUsed':
      case 'CallRequested':
      case 'CallTried':
      case 'PullRequestPushed':
      case 'PullRequestChanged':
      case 'WatchEnded':
      case 'WatchHindered':
      case 'PullRequestsWithdrawn':
      case 'PlanApplied':
      case 'PlanConfirmed':
      case 'SlotReturned':
      case 'ApprovalUsed':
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
        return;
    }
    event satisfies never;
  }

  private begin(event: RunEventOf<'RunCreated'>, commit: Commit): void {
    this.harness = event.harness_key;
    this.labels = Object.fromEntries(
      Object.entries(event.labels ?? {}).map(([name, value]) => [`synod.label.${name}`, value]),
    );
    const trace = { traceId: event.trace_id, flags: event.trace_flags };
    const attributes = {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': this.harness,
      'synod.version': event.version,
      'synod.team': event.team,
      'synod.parent_run_id': event.ancestors?.at(-1),
      'synod.root_run_id': event.ancestors?.[0],
      ...this.labels,
    };
    const name = `invoke_workflow ${this.harness}`;
    this.outline.begin(trace, this.runId, commit, name, attributes, event.parent_step?.traceparent);
    this.startStretch(commit.at_ms);
  }

  private get stretchId(): string {
    return `${this.runId}/${this.stretch}`;
  }

  private startStretch(atMs: number): void {
    this.stretch += 1;
    this.outline.start(this.stretchId, this.runId, `run ${this.harness}`, atMs, this.labels);
  }

  private tellOfItem(event: ItemEvent, atMs: number): void {
    const { outline } = this;
    const id = event.work_item_id;
    if (event.type === 'WorkItemOpened') {
      const { step_id, node, kind, requirements } = event;
      const place = { 'synod.node': node, 'synod.work_item_id': id };
      this.items.set(id, { step_id, role: requirements.role, kind, place, leases: 0, waits: 0 });
    }
    const item = this.items.get(id);
    if (!item) return;
    const waitId = (): string => `${id}/wait/${item.waits}`;
    // This is the lease's id in the orchestrator, which hands it out in the claim's traceparent.
    const leaseId = (): string => `${id}_${item.leases}`;
    const endAttempt = (ending: AttemptEnding): void => {
      const { attempt, kind } = item;
      if (attempt && this.countsUnreported && isUnreported({ ...attempt, kind, ended: ending.outcome }))
        outline.note(leaseId(), { 'synod.usage.unreported': 1 });
      item.attempt = undefined;
      outline.end(leaseId(), atMs, ending);
    };
    const close = (ending: AttemptEnding): void => {
      outline.end(waitId(), atMs, ending);
      endAttempt(ending);
      this.items.delete(id);
    };

    switch (event.type) {
      case 'WorkItemOpened':
      case 'WorkItemRequeued':
        // An item that the budget held back is requeued in the middle of a wait.
        outline.end(waitId(), atMs, { outcome: 'held' });
        item.waits += 1;
        outline.start(waitId(), item.step_id, 'wait_for_agent', atMs, item.place);
        return;
      case 'LeaseGranted':
        outline.end(waitId(), atMs, { outcome: 'claimed' });
        item.leases += 1;
        item.attempt = { runner: event.runner, usage: { tokens: 0, cost_micro_usd: 0, model_calls: 0 } };
        outline.start(leaseId(), item.step_id, `invoke_agent ${item.role}`, atMs, {
          ...item.place,
          ...agentAttributes(item.role),
          'gen_ai.agent.id': event.agent.agent_id,
          'gen_ai.request.model': event.model,
          'synod.attempt': event.attempt,
          'synod.runner': event.runner,
        });
        return;
      case 'UsageReported':
        item.attempt = { ...item.attempt, usage: event.usage, priced: event.priced };
        outline.note(leaseId(), usageAttributes(event.usage));
        return;
      case 'LeaseExpired':
        endAttempt({ outcome: event.reason, error: event.reason });
        return;
      case 'LeaseReleased':
        endAttempt({ outcome: 'released' });
        return;
      case 'AttemptFailed':
        endAttempt({ outcome: 'failed', error: 'failed' });
        return;
      case 'WorkItemCompleted':
        close({
          outcome: 'completed',
          attributes: { 'synod.code.discarded_files': event.discarded_files?.length },
        });
        return;
      case 'WorkItemFailed':
        close({ outcome: 'failed', error: event.error.code });
        return;
      case 'WorkItemWithdrawn':
        close({ outcome: 'withdrawn' });
        return;
      case 'LeaseReissued':
      case 'WorkItemHeld':
        return;
    }
    event satisfies never;
  }

  /** Only an effect that reaches outside the run has a span: from its first try until it is settled. */
  private tellOfEffect(event: EffectEvent, atMs: number): void {
    const id = `${this.runId}/effect/${event.effect_id}`;
    switch (event.type) {
      case 'EffectRequested':
        this.effectKinds.set(id, event.kind);
        return;
      case 'EffectStarted':
        this.outline.start(id, this.runId, `effect ${this.effectKinds.get(id)}`, atMs);
        return;
      case 'EffectFailed':
        return;
      case 'EffectSettled':
        this.effectKinds.delete(id);
        this.outline.end(id, atMs, { outcome: event.outcome });
        return;
    }
    event satisfies never;
  }
}

function usageAttributes({ tokens, cost_micro_usd, model_calls }: Usage): Attributes {
  return {
    'synod.usage.tokens': tokens,
    'synod.usage.cost_usd': cost_micro_usd / MICRO_USD,
    'synod.usage.model_calls': model_calls,
  };
}
