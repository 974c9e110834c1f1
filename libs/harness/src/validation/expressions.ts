import type { ASTNode } from '@marcbachmann/cel-js';
import { asMap } from '@synod/contracts';
import type { Effort } from '../effort.ts';
import { compileExpression } from '../expression/expression.ts';
import { refuseRepeatedKeys } from '../expression/repeated-keys.ts';
import { compileTemplate } from '../expression/template.ts';
import { expression, labelTemplates, template, templates, time, timeSource } from '../fields.ts';
import { type Finding, type Hint, type Path, quote, suggest } from '../finding.ts';
import { ExpressionError } from '../model.ts';
import { nodeTypes } from '../nodes/node-types.ts';
import type { NodeOutline, Outline } from './outline.ts';
import { unwrap } from './settings.ts';

/** One setting that holds an expression or a template, and parses. */
export interface Reading {
  /** None for a template that is rendered as the run starts. */
  node?: string;
  path: Path;
  hasItem: boolean;
  reads: string[][];
  /** One for each expression in it. */
  trees: ASTNode[];
}

const variables = ['input', 'run', 'steps', 'iteration'];
const itemVariables = ['item', 'index'];
const runFields = ['id', 'title', 'harness_id', 'version', 'started_by'];
const stepFields = ['status', 'outcome', 'output', 'error'];

const EXPRESSION_HINT =
  'Write CEL without {{ }} around it, such as steps.review.output.verdict == "approved".';
const TEMPLATE_HINT =
  'Put CEL between {{ and }}, such as {{ input.topic }}. For the braces themselves, write {{ "{{" }}.';

function parse(
  source: unknown,
  isTemplate: boolean,
  at: Omit<Reading, 'reads' | 'trees'>,
  keys: ReadonlySet<string>,
  effort: Effort,
): (Reading | Finding)[] {
  if (source === undefined || typeof source === 'object') return [];
  try {
    const trees: ASTNode[] = [];
    const compile = isTemplate ? compileTemplate : compileExpression;
    const { reads } = compile(String(source), keys, effort, (tree) => trees.push(tree));
    for (const tree of trees) refuseRepeatedKeys(tree);
    return [{ ...at, reads, trees }];
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const hint = isTemplate ? TEMPLATE_HINT : EXPRESSION_HINT;
    return [{ code: 'expression.invalid', path: at.path, message: error.message, hint }];
  }
}

function parseNode(
  key: string,
  node: NodeOutline,
  keys: ReadonlySet<string>,
  effort: Effort,
): (Reading | Finding)[] {
  if (!node.type) return [];
  const { config, perElement = [] } = nodeTypes[node.type];
  return Object.entries(config.shape).flatMap(([setting, field]) => {
    const [kind, source] = [unwrap(field), node.config[setting]];
    const path = ['nodes', key, 'config', setting];
    const at = { node: key, path, hasItem: perElement.includes(setting) && 'for_each' in node.config };
    if (kind === labelTemplates) {
      return Object.entries(asMap(source)).flatMap(([name, value]) =>
        parse(value, true, { ...at, path: [...path, name] }, keys, effort),
      );
    }
    if (kind === templates && Array.isArray(source)) {
      return source.flatMap((element, index) =>
        parse(element, true, { ...at, path: [...path, index] }, keys, effort),
      );
    }
    if (kind === time && typeof source !== 'object' && source !== undefined)
      return parse(timeSource(String(source)), false, at, keys, effort);
    return kind === expression || kind === template ? parse(source, kind === template, at, keys, effort) : [];
  });
}

export function parseExpressions(
  { nodes, atStart }: Outline,
  effort: Effort,
): { readings: Reading[]; findings: Finding[] } {
  const keys = new Set(nodes.keys());
  const parsed = [
    ...atStart.flatMap(({ path, source }) => parse(source, true, { path, hasItem: false }, keys, effort)),
    ...[...nodes].flatMap(([key, node]) => parseNode(key, node, keys, effort)),
  ];
  return {
    readings: parsed.filter((entry) => 'reads' in entry),
    findings: parsed.filter((entry) => 'code' in entry),
  };
}

type Complaint = [message: string, hint: Hint];

function unknown(noun: string, name: string | undefined, choices: string[]): Complaint | undefined {
  if (name === undefined || choices.includes(name)) return undefined;
  return [`There is no ${noun} ${quote(name)}.`, () => suggest(name, choices)];
}

function suggestStep(name: string, steps: string[]): string {
  const hyphenated = steps.find((key) => key.startsWith(`${name}-`));
  return hyphenated ? `Write a key with a hyphen as steps[${quote(hyphenated)}].` : suggest(name, steps);
}

function checkRead(
  [variable = '', first, second]: string[],
  { node, hasItem }: Reading,
  steps: string[],
): Complaint | undefined {
  if (node === undefined && variable !== 'run')
    return variable === 'input'
      ? undefined
      : [`There is no ${variable} as a run starts.`, 'Read input or run.'];
  if (itemVariables.includes(variable)) {
    if (hasItem) return undefined;
    return [
      `There is no ${variable} here.`,
      "Only what a node with for_each makes for each element has item and index, such as a prompt or a child's input.",
    ];
  }
  if (variable === 'run') return unknown('run field', first, runFields);
  if (variable !== 'steps')
    return unknown('variable', variable, hasItem ? [...variables, ...itemVariables] : variables);
  const stranger = unknown('step', first, steps);
  if (!stranger) return unknown('step field', second, stepFields);
  return [stranger[0], () => suggestStep(first as string, steps)];
}

/** Finds the variables, steps and fields that expressions read and no run has. */
export function checkReads(readings: Reading[], { nodes }: Outline): Finding[] {
  const steps = [...nodes.keys()];
  return readings.flatMap((reading) => {
    const { path, reads } = reading;
    const complaints = reads
      .map((read) => checkRead(read, reading, steps))
      .filter((found) => found !== undefined);
    return [...new Map(complaints)].map(
      ([message, hint]): Finding => ({ code: 'expression.invalid', path, message, hint }),
    );
  });
}
