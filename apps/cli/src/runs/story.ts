import type { EventView, RunEvent, RunEventOf } from '@synod/contracts';
import { took } from '../terminal/format.ts';
import type { Tone } from '../terminal/text.ts';
import { ChildStory } from './children.ts';
import { because, passName, uncommittedHeading } from './view.ts';

const MOST_NAMED = 5;

export interface ActiveStep {
  id: string;
  name: string;
  startedAt: string;
  items: number;
  itemsDone: number;
  /** Who holds each leased work item. */
  agents: Map<string, string>;
}

/** One line of a run's log. */
export interface Remark {
  subject: string;
  text: string;
  /** Left out for what a live footer shows anyway. */
  tone?: Tone;
}

/** Follows a run's events, at a cost for each that does not grow with the run. */
export class Story {
  readonly active = new Map<string, ActiveStep>();
  readonly approvals = new Map<string, RunEventOf<'ApprovalRequested'>>();
  stepsDone = 0;
  private readonly children = new ChildStory();
  private readonly stepOfItem = new Map<string, ActiveStep>();

  /** What there is to say about the event, if anything. A type that only a newer server has is passed over. */
  tell({ type, data, at, actor }: EventView): Remark | undefined {
    return this.remarkOn({ ...data, type } as RunEvent, at, actor.principal) ?? undefined;
  }

  /** Silence is null, so that this does not compile while an event has no case. */
  private remarkOn(event: RunEvent, at: string, principal: string): Remark | null {
    switch (event.type) {
      case 'RunRetried': {
        const where = `${event.from_node ? ` from ${event.from_node}` : ''}${event.ref ? ` on ${event.ref}` : ''}`;
        return { subject: 'run', text: `retried by ${principal}${where}`, tone: 'yellow' };
      }
      case 'RunCancelled':
        return { subject: 'run', text: because(`cancelled by ${principal}`, event.reason), tone: 'red' };
      case 'CommitPinned': {
        if (!event.uncommitted?.files.length) return null;
        const text = `${uncommittedHeading(event.uncommitted).toLowerCase()}: ${named(event.uncommitted.files)}`;
        return { subject: 'run', text, tone: 'yellow' };
      }

      case 'StepStarted': {
        const name = passName(event.node, event.iteration);
        this.active.set(event.step_id, {
          id: event.step_id,
          name,
          startedAt: at,
          items: 0,
          itemsDone: 0,
          agents: new Map(),
        });
        return { subject: name, text: 'started' };
      }
      case 'StepSkipped':
        return { subject: passName(event.node, event.iteration), text: 'skipped', tone: 'dim' };
      case 'StepCompleted': {
        this.stepsDone++;
        const { name, startedAt } = this.end(event, at);
        const outcome = event.outcome === 'done' ? null : event.outcome;
        return {
          subject: name,
          text: because(`completed in ${took(startedAt, at)}`, outcome),
          tone: 'green',
        };
      }
      case 'StepFailed':
        return {
          subject: this.end(event, at).name,
          text: because('failed', event.error.message),
          tone: 'red',
        };
      case 'StepCancelled':
        return { subject: this.end(event, at).name, text: 'cancelled', tone: 'dim' };

      case 'WorkItemOpened': {
        const step = this.active.get(event.step_id);
        if (!step) return null;
        this.stepOfItem.set(event.work_item_id, step);
        step.items++;
        return null;
      }
      case 'LeaseGranted': {
        const step = this.stepOfItem.get(event.work_item_id);
        step?.agents.set(event.work_item_id, event.agent.agent_id);
        return step ? { subject: step.name, text: `claimed by ${event.agent.agent_id}` } : null;
      }
      case 'AttemptFailed':
        return this.letGo(event, because(`attempt ${event.attempt} failed`, event.error));
      case 'LeaseExpired':
        return this.letGo(
          event,
          `attempt ${event.attempt} ${event.reason === 'expired' ? 'lost its lease' : 'timed out'}`,
        );
      case 'LeaseReleased':
        return this.letGo(event, because('given back', event.reason));
      case 'WorkItemCompleted':
        return this.close(
          event,
          event.discarded_files && `wrote, but does not hand on: ${named(event.discarded_files)}`,
        );
      case 'WorkItemFailed':
      case 'WorkItemWithdrawn':
        return this.close(event);

      case 'ChildRequested':
      case 'ChildRetried':
      case 'ChildReported':
        return this.children.tell(event, this.nameOf(event));
      case 'RunPaused':
        return { subject: 'run', text: because(`paused by ${principal}`, event.reason), tone: 'yellow' };
      case 'RunResumed':
        return { subject: 'run', text: `resumed by ${principal}`, tone: 'yellow' };
      case 'PauseInherited': {
        const text = event.pause
          ? `paused with its ancestor ${event.pause.run_id}`
          : 'no ancestor is paused any more';
        return { subject: 'run', text, tone: 'yellow' };
      }

      case 'SlotRequested':
        return { subject: 'run', text: 'asks for a concurrency slot' };
      case 'SlotTaken':
        return { subject: 'run', text: 'has a concurrency slot' };

      case 'ApprovalRequested':
        this.approvals.set(event.approval_id, event);
        return { subject: event.node, text: because(`asks for ${event.approval_id}`, event.message) };
      case 'ApprovalDecided': {
        const [verb, tone] =
          event.decision === 'approve' ? (['approved', 'green'] as const) : (['rejected', 'red'] as const);
        const subject = this.approvals.get(event.approval_id)?.node ?? 'run';
        const option = event.option ? ` with ${event.option}` : '';
        return { subject, text: because(`${verb}${option} by ${principal}`, event.comment), tone };
      }
      case 'ApprovalEscalated':
        return {
          subject: this.approvals.get(event.approval_id)?.node ?? 'run',
          text: `escalated to ${event.approvers.join(', ') || 'any approver'}`,
        };
      case 'ApprovalClosed':
        this.approvals.delete(event.approval_id);
        return null;

      case 'WaitStarted': {
        const until = event.until_ms === null ? '' : ` until ${new Date(event.until_ms).toISOString()}`;
        const text = `waits${event.signal ? ` for the signal ${event.signal}` : ''}${until}`;
        return { subject: this.nameOf(event), text };
      }
      case 'CallRequested':
        return { subject: this.nameOf(event), text: `calls ${event.connection}: ${event.summary}` };
      case 'CallTried': {
        if (event.retry_at_ms === undefined) return null;
        const text = `calls again at ${new Date(event.retry_at_ms).toISOString()}. ${event.message}`;
        return { subject: this.nameOf(event), text, tone: 'dim' };
      }
      case 'PullRequestPushed': {
        const text = `pushed ${event.head_sha.slice(0, 7)} to ${event.url}`;
        return { subject: this.nameOf(event), text };
      }
      case 'PullRequestChanged': {
        const standing = event.failing ? 'failing' : event.state;
        return { subject: 'run', text: `sees its pull request ${standing} at ${event.head_sha.slice(0, 7)}` };
      }
      case 'WatchHindered':
        return {
          subject: this.nameOf(event),
          text: event.problem ?? 'can read the pull request again',
          tone: 'yellow',
        };
      case 'PullRequestsWithdrawn':
        return { subject: 'run', text: 'closes its pull requests' };
      case 'WatchEnded':
        return event.event && { subject: this.nameOf(event), text: `saw ${event.event}` };
      case 'SignalReceived':
        return { subject: 'run', text: `got the signal ${event.signal} from ${principal}`, tone: 'dim' };

      case 'SignalUsed':
      case 'RunCreated':
      case 'RunStarted':
      case 'RunCompleted':
      case 'RunFailed':
      case 'RunStatusChanged':
      case 'RunClockChanged':
      case 'ElementsListed':
      case 'ChildrenTakenOver':
      case 'OrdersDelivered':
      case 'ChildrenAbandoned':
      case 'ProgressChanged':
      case 'PlanConfirmed':
      case 'PlanApplied':
      case 'LeaseReissued':
      case 'UsageReported':
      case 'WorkItemRequeued':
      case 'WorkItemHeld':
      case 'SlotReturned':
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
      case 'RoundOpened':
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

  private nameOf({ step_id, node }: { step_id: string; node: string }): string {
    return this.active.get(step_id)?.name ?? node;
  }

  /** An item's agent no longer holds it. */
  private letGo({ work_item_id }: { work_item_id: string }, warning?: string): Remark | null {
    const step = this.stepOfItem.get(work_item_id);
    step?.agents.delete(work_item_id);
    return step && warning ? { subject: step.name, text: warning, tone: 'yellow' } : null;
  }

  private close(item: { work_item_id: string }, warning?: string): Remark | null {
    const remark = this.letGo(item, warning);
    const step = this.stepOfItem.get(item.work_item_id);
    if (step) step.itemsDone++;
    this.stepOfItem.delete(item.work_item_id);
    return remark;
  }

  private end(
    { step_id, node }: { step_id: string; node: string },
    at: string,
  ): Pick<ActiveStep, 'name' | 'startedAt'> {
    const step = this.active.get(step_id);
    this.active.delete(step_id);
    return step ?? { name: node, startedAt: at };
  }
}

function named(paths: string[]): string {
  return `${paths.slice(0, MOST_NAMED).join(', ')}${paths.length > MOST_NAMED ? ', …' : ''}`;
}
