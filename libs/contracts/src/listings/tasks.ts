import type { TaskEvent } from '../events/task.ts';
import type { Actor } from '../identity.ts';
import type { TaskSummary } from '../operations/tasks.ts';
import { agentPathOf, taskIdOf } from '../tasks/fields.ts';
import { isoTime } from '../time.ts';

type Queued = Extract<TaskEvent, { type: 'TaskQueued' }>;

const EXCERPT_CHARACTERS = 100;

function excerptOf(prompt: string): string {
  const characters: string[] = [];
  for (const [character] of prompt.trim().matchAll(/\s+|./gsu)) {
    if (characters.length === EXCERPT_CHARACTERS) return `${characters.join('').trimEnd()}…`;
    characters.push(character.trim() || ' ');
  }
  return characters.join('');
}

/** Reads by id and lists both make a task's summary with these two, so they agree. */
export function queuedSummary(key: string, { order, team }: Queued, actor: Actor, atMs: number): TaskSummary {
  const { task_name, agent, project, workspace, profile, mode } = order;
  return {
    run_id: taskIdOf(key),
    status: 'QUEUED',
    task_name,
    prompt_excerpt: excerptOf(order.prompt),
    agent_path: agentPathOf(task_name, key),
    agent,
    project,
    workspace,
    profile,
    mode,
    thread: order.thread?.name ?? null,
    runner: null,
    team,
    started_by: actor.principal,
    created_at: isoTime(atMs),
    started_at: null,
    ended_at: null,
    reverted_at: null,
  };
}

export function changedSummary(summary: TaskSummary, event: TaskEvent, atMs: number): TaskSummary {
  switch (event.type) {
    case 'TaskLeased':
      return { ...summary, runner: event.runner };
    case 'TaskRequeued':
      return { ...summary, runner: null };
    case 'TaskStarted':
      return { ...summary, status: 'RUNNING', started_at: isoTime(atMs) };
    case 'TaskEnded':
      return { ...summary, status: event.status, ended_at: isoTime(atMs) };
    case 'TaskReverted':
      return { ...summary, reverted_at: isoTime(atMs) };
    case 'TaskQueued':
    case 'TaskCancelRequested':
    case 'TaskRecovered':
      return summary;
  }
}
