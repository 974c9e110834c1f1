import { failureCodes, type Json, type JsonObject, stepStatus, watchEvent } from '@synod/contracts';
import type { NodeType } from '../model.ts';
import { outcomesOf } from '../nodes/node-types.ts';
import { asList, type NodeOutline, type Outline } from './outline.ts';
import { embedded, partial } from './schema-lookup.ts';

const object = (properties: JsonObject): JsonObject => ({ type: 'object', properties });
const text = { type: 'string' };
const integer = { type: 'integer' };
const error = object({ code: { enum: Object.keys(failureCodes) }, message: text, details: {} });

/** What each type of node gives as its output. That of a type without a line here is not checked. */
const outputs: Partial<Record<NodeType, (config: JsonObject, answer: JsonObject) => JsonObject>> = {
  agent_task: (_config, answer) => answer,
  review: (_config, answer) => ({
    allOf: [partial({ verdict: { enum: ['approved', 'changes_requested'] } }), answer],
  }),
  parallel_group: (_config, answer) =>
    object({
      results: { type: 'array', items: answer },
      failures: { type: 'array', items: object({ index: integer, error }) },
    }),
  debate: () => object({ proposals: { type: 'array' } }),
  vote: () => object({ winner: { type: 'object' }, tally: {}, decision_id: text }),
  judge: () => object({ winner: { type: 'object' }, rationale: text, decision_id: text }),
  human_gate: ({ options }) =>
    object({
      decision: { enum: ['approve', 'reject'] },
      comment: text,
      decided_by: text,
      subject: {},
      ...(options !== undefined && { option: { enum: asList(options) } }),
    }),
  command: () => partial({ exit_code: integer, passed: { type: 'boolean' }, output_tail: text }),
  create_flow_nodes: () => object({ task_plan_id: text, node_ids: { type: 'array' } }),
  wait: ({ schema }) => object({ payload: embedded(schema), sent_by: text }),
  http: () => object({ status: integer, body: {} }),
  pull_request: () =>
    object({ url: text, number: integer, branch: text, head_sha: text, warnings: { type: 'array' } }),
  list_repositories: () => object({ repositories: { type: 'array', items: text } }),
  watch_pull_request: () =>
    object({
      event: { enum: watchEvent.options },
      url: text,
      checks: {
        type: 'array',
        items: object({
          name: text,
          state: { enum: ['pending', 'passed', 'failed', 'skipped'] },
          summary: text,
          url: text,
        }),
      },
      comments: { type: 'array', items: object({ author: text, path: text, line: integer, body: text }) },
    }),
  child_run: ({ for_each }) => {
    const result = object({ run_id: text, output: {} });
    if (for_each === undefined) return result;
    return object({
      results: { type: 'array', items: result },
      failures: { type: 'array', items: object({ index: integer, run_id: text, error }) },
    });
  },
};

function stepSchema({ type, role, config }: NodeOutline, { roles }: Outline): JsonObject {
  if (!type) return {};
  const answer = embedded(typeof role === 'string' ? roles.get(role)?.output_schema : undefined);
  return object({
    status: { enum: ['pending', ...stepStatus.options] },
    outcome: { enum: outcomesOf(type) },
    output: outputs[type]?.(config, answer) ?? {},
    error,
  });
}

/** A JSON Schema for the variables of a document's expressions. Any field in it may also be null. */
export function scopeSchema(outline: Outline, inputSchema: Json | undefined): JsonObject {
  const steps = [...outline.nodes].map(([key, node]) => [key, stepSchema(node, outline)]);
  return object({
    input: embedded(inputSchema),
    steps: object(Object.fromEntries(steps)),
    iteration: integer,
  });
}
