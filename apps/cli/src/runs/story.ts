import type { EventView, RunEvent, RunEventOf } from '@synod/contracts';
import { took } from '../terminal/format.ts';
import type { Tone } from '../terminal/text.ts';
import { passName, uncommittedHeading } from './view.ts';

const MOST_NAMED = 5;

export interface ActiveStep {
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
  private readonly stepOfItem = new Map<string, ActiveStep>();

  /** What there is to say about the event, if anything. */
  tell({ type, data, at, actor }: EventView): Remark | undefined {
    const event = { ...data, type } as RunEvent;
    if (event.type === 'RunRetried')
      return { subject: 'run', text: `retried by ${actor.principal}`, tone: 'yellow' };
    if (event.type === 'RunCancelled')
      return { subject: 'run', text: because(`cancelled by ${actor.principal}`, event.reason), tone: 'red' };
    if (event.type === 'CommitPinned' && event.uncommitted?.files.length) {
      const text = `${uncommittedHeading(event.uncommitted).toLowerCase()}: ${named(event.uncommitted.files)}`;
      return { subject: 'run', text, tone: 'yellow' };
    }
    return this.ofStep(event, at) ?? this.ofWork(event) ?? this.ofApproval(event, actor.principal);
  }

  private ofStep(event: RunEvent, at: string): Remark | undefined {
    switch (event.type) {
      case 'StepStarted': {
        const name = passName(event.node, event.iteration);
        this.active.set(event.step_id, { name, startedAt: at, items: 0, itemsDone: 0, agents: new Map() });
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
      default:
        return undefined;
    }
  }

  private ofWork(event: RunEvent): Remark | undefined {
    if (event.type === 'WorkItemOpened') {
      const step = this.active.get(event.step_id);
      if (step) this.stepOfItem.set(event.work_item_id, step);
      if (step) step.items++;
      return undefined;
    }
    const item = ('work_item_id' in event && event.work_item_id) || '';
    const step = this.stepOfItem.get(item);
    if (!step) return undefined;
    const subject = step.name;
    const setback = (text: string): Remark => {
      step.agents.delete(item);
      return { subject, text, tone: 'yellow' };
    };
    switch (event.type) {
      case 'LeaseGranted':
        step.agents.set(item, event.agent.agent_id);
        return { subject, text: `claimed by ${event.agent.agent_id}` };
      case 'AttemptFailed':
        return setback(because(`attempt ${event.attempt} failed`, event.error));
      case 'LeaseExpired':
        return setback(
          `attempt ${event.attempt} ${event.reason === 'expired' ? 'lost its lease' : 'timed out'}`,
        );
      case 'LeaseReleased':
        return setback(because('given back', event.reason));
      case 'WorkItemCompleted':
      case 'WorkItemFailed':
      case 'WorkItemWithdrawn':
        step.itemsDone++;
        step.agents.delete(item);
        this.stepOfItem.delete(item);
        if (event.type !== 'WorkItemCompleted' || !event.discarded_files) return undefined;
        return {
          subject,
          text: `wrote, but does not hand on: ${named(event.discarded_files)}`,
          tone: 'yellow',
        };
      default:
        return undefined;
    }
  }

  private ofApproval(event: RunEvent, principal: string): Remark | undefined {
    switch (event.type) {
      case 'ApprovalRequested':
        this.approvals.set(event.approval_id, event);
        return { subject: event.node, text: because(`asks for ${event.approval_id}`, event.message) };
      case 'ApprovalDecided': {
        const [verb, tone] =
          event.decision === 'approve' ? (['approved', 'green'] as const) : (['rejected', 'red'] as const);
        const subject = this.approvals.get(event.approval_id)?.node ?? 'run';
        return { subject, text: because(`${verb} by ${principal}`, event.comment), tone };
      }
      case 'ApprovalClosed':
        this.approvals.delete(event.approval_id);
        return undefined;
      default:
        return undefined;
    }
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

function because(what: string, why: string | null | undefined): string {
  return why ? `${what}: ${why}` : what;
}
