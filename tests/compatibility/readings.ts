import { dayOf, isRefusal, type Json, type JsonObject } from '@synod/contracts';
import type { TestClient } from '../support/index.ts';

export interface Reading {
  operation: string;
  args: JsonObject;
  answer: JsonObject;
}

const lists = [
  'admin.get_retention',
  'admin.list_tokens',
  'approval.list',
  'artifact.list',
  'board.list_nodes',
  'connection.list',
  'council.list_runs',
  'harness.list',
  'list_subagent_runs',
  'session.list',
  'subscription.list',
  'task_plan.list',
  'team.list',
  'trigger.list',
];

/** What an answer says that is not stored: it follows from the date, the port, or the wording of a release. */
const unstored: Record<string, string[]> = {
  'council.get_run': ['next_action'],
  'subscription.list': ['pending', 'failed'],
  'team.list': ['spent_usd'],
  'trigger.list': ['url'],
};

function storedPart(operation: string, answer: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(answer, (field, value) => (unstored[operation]?.includes(field) ? undefined : value)),
  );
}

/** The reads that take an id, by the id's field. */
const readsBy: Record<string, string[]> = {
  approval_id: ['approval.get'],
  artifact_id: ['artifact.get'],
  deliberation_id: ['council.get_deliberation'],
  harness_id: ['harness.get'],
  node_id: ['board.get_node'],
  run_id: ['council.get_run', 'council.list_events', 'get_task_result', 'get_task_status'],
  session: ['session.output', 'session.snapshot', 'session.status'],
  step_id: ['council.get_step'],
  task_plan_id: ['task_plan.get'],
  version_id: ['harness.export', 'harness.get_version'],
};

function* idsIn(value: Json, field = ''): Iterable<[field: string, id: string]> {
  if (typeof value === 'string' && Object.hasOwn(readsBy, field)) yield [field, value];
  if (typeof value !== 'object' || value === null) return;
  for (const [name, inner] of Object.entries(value)) yield* idsIn(inner, name);
}

/** Every list, and everything that an answer names. */
export async function readEverything(client: TestClient): Promise<Reading[]> {
  const readings: Reading[] = [];
  const calls = new Map(
    lists.map((operation): [string, [string, JsonObject]] => [operation, [operation, {}]]),
  );
  const today = dayOf(Date.now());
  // Only a full page stays as it is when entries are added.
  calls.set('audit', ['audit.list', { limit: 50 }]);
  calls.set('usage', ['usage.report', { from: today, to: today, group_by: ['team', 'harness', 'day'] }]);
  for (const [operation, args] of calls.values()) {
    const answer = await client.call(operation, args).catch((error: unknown) => {
      // Runs and tasks both have a `run_id`, and each is unknown to the other's operations.
      if (!isRefusal(error, 'not_found', 'input.invalid')) throw error;
    });
    if (!answer) continue;
    readings.push({ operation, args, answer: storedPart(operation, answer) });
    for (const [field, id] of idsIn(answer)) {
      for (const read of readsBy[field] ?? []) calls.set(`${read} ${id}`, [read, { [field]: id }]);
    }
  }
  return readings;
}
