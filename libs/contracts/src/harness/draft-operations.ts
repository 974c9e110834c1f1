import { z } from 'zod';
import { idempotencyKey, longText, name } from '../fields.ts';
import { jsonObject } from '../json.ts';
import { operation } from '../operation.ts';
import { builds, versionId } from './arguments.ts';
import { harnessProblem } from './problem.ts';
import { versionRef } from './views.ts';

const edits = { ...builds, output: versionRef, refusals: ['version.immutable', 'harness.invalid'] } as const;
const adds = { ...edits, refusals: [...edits.refusals, 'idempotency.conflict'] } as const;
const withWarnings = versionRef.extend({ warnings: z.array(harnessProblem) });

const draft = { version_id: versionId };
const newKey = name.describe('Its name in this harness: letters, digits, "_" and "-".');
const roleKey = name.describe("The role's key.");
const nodeKey = name.describe("The node's key.");
const names = z.array(name);

const roleFields = z.object({
  instructions: longText.optional().describe('What an agent in this role is told with each work item.'),
  output_schema: jsonObject.optional().describe("A JSON Schema that the role's outputs must match."),
  capabilities: names.optional().describe('An agent must declare all of these to claim its work.'),
  min_instances: z.number().int().optional().describe('Seats in a debate or a vote. By default 1.'),
  distinct_by: z
    .enum(['agent', 'principal'])
    .optional()
    .describe('What makes two claimers different: their agent_id (the default), or their principal.'),
  reserve: jsonObject.optional().describe('{tokens?, cost_usd?}: the budget that each lease holds back.'),
  tools: jsonObject
    .optional()
    .describe("{allow?, deny?, require_approval?}: tightens the harness's tools policy."),
  executor: jsonObject
    .optional()
    .describe(
      "{agent, model?, mode?, sandbox?, mcp_servers?}: runners do the role's work with this coding agent. mode is read-only (the default) or workspace-write. sandbox: strict and mcp_servers (names from a runner's config) send it only to runners that have them.",
    ),
});

export const addRole = operation({
  ...adds,
  name: 'harness.add_role',
  description:
    'Add a role to a draft version. A role is a kind of agent; nodes name the role that works on them.',
  input: z.strictObject({ ...draft, key: newKey, ...roleFields.shape, idempotency_key: idempotencyKey }),
});

export const updateRole = operation({
  ...edits,
  name: 'harness.update_role',
  description: 'Change a role of a draft version. Each field given replaces the old one; the others stay.',
  input: z.strictObject({
    ...draft,
    key: roleKey,
    ...roleFields.shape,
    unset: z.array(roleFields.keyof()).optional().describe('Fields to remove.'),
  }),
});

export const removeRole = operation({
  ...edits,
  name: 'harness.remove_role',
  description: 'Remove a role from a draft version. Nodes that name it need another before publishing.',
  input: z.strictObject({ ...draft, key: roleKey }),
});

const nodeType = name.describe(
  "agent_task or review (one work item for an agent); debate, vote or judge (a council); condition; loop; human_gate (a person approves); parallel_group (a fork, or one work item an element); transform; wait (for a time or a signal); child_run (runs another harness, once or for each element); http (calls another system); pull_request (pushes the run's code, and opens one); list_repositories; watch_pull_request; create_flow_nodes (puts a plan on the board); or end.",
);
const nodeRole = name.optional().describe('For a node that agents work on: the key of their role.');
const nodeConfig = jsonObject
  .optional()
  .describe(
    [
      'Settings by type. Every node with a role: prompt?, timeout_sec?.',
      'debate, vote, judge: deliberation_key? (shared, to pool proposals), anonymous?.',
      'debate: max_rounds?, min_instances?, deadline_sec?.',
      'vote: rule? (majority, plurality, supermajority, unanimous, approval, ranked), threshold?, quorum?, self_vote?, min_instances?, deadline_sec?.',
      'judge: allow_authors?. condition, transform: expression. loop: max_iterations, until?.',
      'human_gate: message?, subject?, approvers?, min_approvals?, allow_requester?, timeout_sec?, options? (an approval names one, as output.option), escalate? {after_sec, add}.',
      'parallel_group: for_each?, max_concurrency?, max_failures?. create_flow_nodes: from?.',
      'wait: duration_sec, or until (an RFC 3339 time), or signal with timeout_sec? and schema?.',
      'child_run: harness (KEY or KEY@VERSION), input? (CEL), for_each?, max_concurrency? (at work), max_open?, max_failures?, budget? (for each child), and the texts title?, project?, ref?, labels?. Its output is {run_id, output}, or with for_each {results, failures}.',
      'http: connection (a key), method?, the texts path?, query? and headers? (two maps), body? (CEL, sent as JSON), check?, timeout_sec?. Its output is {status, body}.',
      'pull_request: the texts title, body?, branch? and base?; draft?, labels?, reviewers?, allow_paths?. Its output is {url, number, branch, head_sha}, and its outcome done or unchanged.',
      'list_repositories: connection, the texts owner, topic?, match? (with *). Its output is {repositories}.',
      'watch_pull_request: until? (a list of checks_passed, checks_failed, changes_requested, approved, conflict; merged and closed always end it), timeout_sec?. Its output is {event, url, checks, comments}.',
      'end: status? (completed, failed), message?, output?.',
      'expression, until, subject, for_each and output are CEL over input, run, iteration and steps.KEY.output.',
      "prompt and message are text with {{ CEL }}; with for_each, a prompt and a child's settings also have item and index.",
    ].join(' '),
  );

export const addWorkflowNode = operation({
  ...adds,
  name: 'harness.add_workflow_node',
  description:
    'Add a node, one step of the workflow, to a draft version. A run starts at the one node that no edge leads to, and finishes at a node of type end.',
  input: z.strictObject({
    ...draft,
    key: newKey,
    type: nodeType,
    role: nodeRole,
    config: nodeConfig,
    idempotency_key: idempotencyKey,
  }),
});

export const updateWorkflowNode = operation({
  ...edits,
  name: 'harness.update_workflow_node',
  description: 'Change a node of a draft version. Each field given replaces the old one; the others stay.',
  input: z.strictObject({
    ...draft,
    key: nodeKey,
    type: nodeType.optional(),
    role: nodeRole,
    config: jsonObject.optional().describe('The whole new config, as for harness.add_workflow_node.'),
    unset: z
      .array(z.enum(['role', 'config']))
      .optional()
      .describe('Fields to remove.'),
  }),
});

export const removeWorkflowNode = operation({
  ...edits,
  name: 'harness.remove_workflow_node',
  description: 'Remove a node from a draft version, together with the edges to and from it.',
  input: z.strictObject({ ...draft, key: nodeKey }),
});

const ends = {
  from: name.describe('The node that it leaves.'),
  to: name.describe('The node that it leads to.'),
};
const outcome = z
  .preprocess((value) => (typeof value === 'boolean' ? String(value) : value), name)
  .optional();

export const addEdge = operation({
  ...adds,
  name: 'harness.add_edge',
  description:
    'Connect two nodes of a draft version. When a node finishes, all edges on its outcome are taken in parallel; a node with several incoming edges waits for each to be taken or skipped.',
  input: z.strictObject({
    ...draft,
    ...ends,
    on: outcome.describe(
      'The outcome that takes it; by default the first of these. condition: true, false. loop: done, repeat (its one edge back), exhausted. human_gate: approved, rejected, expired. vote: decided, undecided, no_quorum. create_flow_nodes: done, rejected. wait: done, expired. Others: done. Any node can also be failed.',
    ),
    idempotency_key: idempotencyKey,
  }),
});

export const removeEdge = operation({
  ...edits,
  name: 'harness.remove_edge',
  description: 'Remove an edge from a draft version.',
  input: z.strictObject({
    ...draft,
    ...ends,
    on: outcome.describe('Its outcome, when several edges join the two nodes. By default the usual one.'),
  }),
});

export const setPolicy = operation({
  ...edits,
  name: 'harness.set_policy',
  description: "Set one category of a draft version's policies, replacing what it had.",
  input: z.strictObject({
    ...draft,
    category: name.describe('tools, budget, context, retry or models. Any other is stored but not enforced.'),
    policy: jsonObject.describe(
      'tools: {allow?, deny?, require_approval?}, lists of tool names or * patterns. budget: {max_duration_sec?, max_work_items?, max_rounds?, max_tokens?, max_cost_usd?, max_model_calls?}. context: as for harness.set_context_policy. retry: {max_attempts?, backoff_sec?}. models: {allow}, a list of patterns. {} removes the category.',
    ),
  }),
  output: withWarnings,
});

export const setContextPolicy = operation({
  ...edits,
  name: 'harness.set_context_policy',
  description: 'Choose what agents see with each work item of a draft version, replacing the earlier choice.',
  input: z.strictObject({
    ...draft,
    sections: z
      .array(z.enum(['run_input', 'role', 'predecessors', 'all_steps']))
      .optional()
      .describe('By default, all but all_steps.'),
    exclude: names.optional().describe('Keys to strip, at any depth.'),
    max_tokens: z.number().int().optional().describe("A cap on the earlier steps' outputs together."),
  }),
  output: withWarnings,
});

const schemaInput = z.strictObject({
  ...draft,
  schema: jsonObject.describe('JSON Schema, of any draft from 04 to 2020-12. {} removes the schema.'),
});

export const setInputSchema = operation({
  ...edits,
  name: 'harness.set_input_schema',
  description: 'Set the schema that the input of each run of a draft version must match.',
  input: schemaInput,
});

export const setOutputSchema = operation({
  ...edits,
  name: 'harness.set_output_schema',
  description: 'Set the schema that the final output of each run of a draft version must match.',
  input: schemaInput,
});

export const setConcurrency = operation({
  ...edits,
  name: 'harness.set_concurrency',
  description: "Limit how many of a draft version's runs go on at once, for each value of a key.",
  input: z.strictObject({
    ...draft,
    concurrency: jsonObject.describe(
      '{key?, limit?, when_full?}. key is a template such as "{{ input.service }}", and limit is 1 by default. when_full is queue (the default), join (answer with the live run), replace (cancel the oldest) or refuse. {} removes the limit.',
    ),
  }),
});

export const setLabels = operation({
  ...edits,
  name: 'harness.set_labels',
  description: 'Set the labels that each run of a draft version gets, by which council.list_runs finds it.',
  input: z.strictObject({
    ...draft,
    labels: jsonObject.describe(
      'Templates by name, such as {"service": "{{ input.service }}"}. {} removes them.',
    ),
  }),
});
