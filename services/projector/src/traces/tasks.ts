import { type TaskEvent, type TaskUsage, taskIdOf, taskStream } from '@synod/contracts';
import type { Commit } from '@synod/eventing';
import { type Attributes, parseTraceparent } from '@synod/telemetry';
import {
  agentAttributes,
  type SpanEnding,
  type SpanOutline,
  type SpanStory,
  type TraceSource,
} from './outline.ts';

export const taskTraces: TraceSource<TaskEvent> = {
  kind: taskStream,
  storyOf: (outline, key) => new TaskStory(outline, taskIdOf(key)),
};

/** A task's root holds its waits for a runner and its attempts. */
class TaskStory implements SpanStory<TaskEvent> {
  private agent = '';
  private attempt = 0;
  /** The wait or the attempt that is going on. */
  private current = '';

  constructor(
    private readonly outline: SpanOutline,
    private readonly taskId: string,
  ) {}

  tell(event: TaskEvent, commit: Commit): void {
    const { outline, taskId } = this;
    const { at_ms } = commit;
    switch (event.type) {
      case 'TaskQueued': {
        const trace = parseTraceparent(event.traceparent);
        const { agent, profile, mode } = event.order;
        this.agent = agent;
        const attributes = { 'synod.team': event.team, 'synod.profile': profile, 'synod.mode': mode };
        if (trace) outline.begin(trace, taskId, commit, `task ${agent}`, attributes);
        this.wait(at_ms);
        return;
      }
      case 'TaskLeased':
        outline.end(this.current, at_ms, { outcome: 'claimed' });
        // The orchestrator names this span likewise, in the job's traceparent.
        this.current = event.token_hash;
        outline.start(this.current, taskId, `invoke_agent ${this.agent}`, at_ms, {
          ...agentAttributes(this.agent),
          'synod.attempt': this.attempt,
          'synod.runner': event.runner,
        });
        return;
      case 'TaskRequeued':
        outline.end(this.current, at_ms, {
          outcome: event.reason,
          error: event.reason === 'expired' ? event.reason : undefined,
        });
        this.wait(at_ms);
        return;
      case 'TaskEnded': {
        const error = event.status === 'CANCELLED' ? undefined : event.error?.code;
        const attributes = usageAttributes(event.usage);
        outline.end(this.current, at_ms, { outcome: event.status.toLowerCase(), error, attributes });
        return;
      }
      case 'TaskRecovered':
        this.mark('recover_changes', at_ms, { outcome: event.changes_known ? 'recovered' : 'unknown' });
        return;
      case 'TaskReverted':
        this.mark('revert', at_ms, { outcome: 'reverted', attributes: { 'synod.files': event.files } });
        return;
      case 'TaskStarted':
      case 'TaskCancelRequested':
        return;
    }
    event satisfies never;
  }

  /** A span of no length, for what happens once after the end. */
  private mark(name: string, atMs: number, ending: SpanEnding): void {
    const id = `${this.taskId}/${name}`;
    this.outline.start(id, this.taskId, name, atMs);
    this.outline.end(id, atMs, ending);
  }

  private wait(atMs: number): void {
    this.attempt += 1;
    this.current = `${this.taskId}/wait/${this.attempt}`;
    this.outline.start(this.current, this.taskId, 'wait_for_runner', atMs);
  }
}

function usageAttributes(usage: TaskUsage | undefined): Attributes {
  return { 'synod.usage.tokens': usage?.tokens, 'synod.usage.cost_usd': usage?.cost_usd ?? undefined };
}
