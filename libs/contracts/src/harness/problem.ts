import { z } from 'zod';

/** Every code that keeps a harness from being published, and its meaning. */
export const harnessErrorCodes = {
  'document.syntax': 'The text is not one well-formed YAML or JSON document.',
  'document.wrong_kind': 'A case file stands where a harness should, or a harness where a case file should.',
  'document.duplicate_key': 'A map has the same key twice.',
  'document.unknown_key': "A key outside a node's `config` is misspelt or does not exist.",
  'document.invalid_value':
    "A value outside a node's `config` is missing, of the wrong type or out of range.",
  'limit.exceeded': 'The harness passes a fixed limit, which the message names.',
  'graph.no_start': 'There is no node without an incoming edge.',
  'graph.multiple_starts': 'More than one node has no incoming edge.',
  'graph.no_end': 'There is no `end` node.',
  'graph.unreachable': 'No path leads from the start to a node.',
  'graph.dead_end': 'An outcome that is bound to happen leads nowhere.',
  'graph.cycle': "Edges form a cycle that does not go through a loop's `repeat` edge.",
  'loop.invalid_body':
    'A loop has not exactly one `repeat` edge to an ancestor, is entered past its head, overlaps another, or has an outcome that both stays and leaves.',
  'edge.unknown_node': 'An edge names a node that does not exist.',
  'edge.unknown_outcome': 'An edge is taken on an outcome that its node does not have.',
  'node.unknown_type': "A node's `type` does not exist.",
  'node.unknown_role': 'A node that agents work on names no role, or one that does not exist.',
  'node.invalid_config': "A setting in a node's `config` is unknown, missing or wrong.",
  'expression.invalid': 'An expression or template does not parse, or reads something that does not exist.',
  'output.schema_invalid':
    "A schema does not compile, or that of the input or of a role's output allows no object.",
  'council.no_proposer': 'A vote has no earlier debate on its deliberation.',
} as const satisfies Record<string, string>;
export type HarnessErrorCode = keyof typeof harnessErrorCodes;

/** Every code for what is allowed but probably not meant, and its meaning. */
export const harnessWarningCodes = {
  'policy.not_enforced': 'A category of policy is stored, but nothing acts on it.',
  'policy.unknown_tool': 'An entry of `deny` or `require_approval` matches no tool that a policy can refuse.',
  'policy.blocks_work':
    'A tools policy denies a call that a step needs, or a reserve is more than the budget.',
  'schema.unknown_keyword': 'A JSON Schema has a keyword that its dialect does not know, and so ignores.',
  'schema.not_checked':
    'A part of a JSON Schema cannot be checked safely, and is skipped in whole or in part.',
  'council.judge_apart': 'A judge follows a debate, but is on another deliberation.',
  'vote.tie_unrouted': 'No edge takes the outcome `undecided` of a vote, so a tie fails the run.',
  'expression.never_equal': 'A comparison is with a value that the field can never have.',
  'expression.unknown_field':
    "An expression reads a field that the input's schema or the step's output does not list.",
  'expression.too_early': 'An expression reads the output of a step that always runs after it.',
  'child.unstartable':
    'As things stand, a start would be refused: a harness below this one is missing or not startable, or they nest too deep.',
  'child.cycle': 'As things stand, a start would be refused: the harness would start itself.',
  'role.unused': 'No node names a role.',
  'review.verdict_unused': "No condition or loop reads a review's result.",
  'graph.racing_ends': 'Parallel branches can reach different ends, and the first finishes the run.',
  'edge.duplicate': 'An edge is listed twice, and counts once.',
} as const satisfies Record<string, string>;
export type HarnessWarningCode = keyof typeof harnessWarningCodes;

/** Every code that `synod harness test` adds to those of a document, and its meaning. */
export const caseCodes = {
  'case.file_unreadable': 'A case file, or a harness that it names, cannot be read.',
  'case.start_refused': "A server would refuse to start a run with the case's input.",
  'case.stub_invalid': 'A stub does not suit its node, or a server would refuse the answer that it gives.',
  'case.stub_missing': 'The run reached a step, a pass or an element that has no stub.',
  'case.unmet': 'The run differs from what the case expects.',
  'case.stub_unused': 'A warning: no run asks for this stub.',
  'case.edge_untaken': 'A warning: no case takes this edge.',
} as const satisfies Record<string, string>;
export type CaseCode = keyof typeof caseCodes;

export const harnessProblem = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  path: z.string().describe('Where in the document, such as nodes.review.config.prompt or edges[2].to.'),
  line: z.number().optional().describe('From 1, when the document came as text.'),
  column: z.number().optional().describe('From 1.'),
  limit: z.string().optional().describe('With limit.exceeded: the name of the limit.'),
});
export type HarnessProblem = z.infer<typeof harnessProblem>;

export const harnessValidation = z.object({
  valid: z.boolean().describe('True when there are no errors. Warnings do not count.'),
  errors: z.array(harnessProblem),
  warnings: z.array(harnessProblem),
});
export type HarnessValidation = z.infer<typeof harnessValidation>;

export const worstCase = z.object({
  work_items: z.number().nullable().describe('Null if nothing bounds them.'),
  cost_usd: z
    .number()
    .nullable()
    .describe(
      "From budgets and reserves; null if none bounds it. An attempt that outspends its role's reserve can pass it.",
    ),
});
export type WorstCase = z.infer<typeof worstCase>;
