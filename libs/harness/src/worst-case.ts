import type { ASTNode } from '@marcbachmann/cel-js';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  MICRO_USD,
  microUsd,
  type WorstCase,
} from '@synod/contracts';
import { compileHarness } from './compile.ts';
import type { HarnessDocument } from './document/shape.ts';
import { compileExpression } from './expression/expression.ts';
import type { AgentWork, Expression, Harness, HarnessNode, NodeOf } from './model.ts';
import { type Field, fieldOf } from './validation/uses.ts';

const UNBOUNDED = Number.POSITIVE_INFINITY;

/** One thing that a run uses up, in whole units. */
interface Measure {
  limit: 'max_work_items' | 'max_cost_usd';
  /** Units in one of the limit's. */
  per: number;
  ofItem(work: AgentWork, node: HarnessNode): number;
}

/** Nothing, however often, is nothing. */
function times(...factors: number[]): number {
  return factors.includes(0) ? 0 : factors.reduce((product, factor) => product * factor, 1);
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

function maxItemsAt(schema: Json | undefined, [key, ...rest]: Field): number {
  // Some dialects ignore whatever stands beside a `$ref`.
  if (!isJsonObject(schema) || '$ref' in schema) return UNBOUNDED;
  if (key === undefined) return typeof schema.maxItems === 'number' ? schema.maxItems : UNBOUNDED;
  const isListed = typeof key === 'string' && isJsonObject(schema.properties);
  return isListed ? maxItemsAt((schema.properties as Record<string, Json>)[key], rest) : UNBOUNDED;
}

function longestField(harness: Harness, [variable, ...keys]: Field): number {
  if (variable === 'input') return maxItemsAt(harness.input_schema?.source, keys);
  const [key, part, ...rest] = keys;
  const node = variable === 'steps' && part === 'output' ? harness.nodes.get(String(key)) : undefined;
  const isAgent = node?.type === 'agent_task' || node?.type === 'review';
  return isAgent ? maxItemsAt(node.role.output_schema?.source, rest) : UNBOUNDED;
}

function longestList(harness: Harness, tree: ASTNode): number {
  if (tree.op === 'list') return tree.args.length;
  if (tree.op === '+') return sum(tree.args.map((side) => longestList(harness, side)));
  if (tree.op === 'rcall') {
    const [name, list, operands] = tree.args;
    if (!['filter', 'map', 'slice'].includes(name)) return UNBOUNDED;
    const [from, to] = operands.map((operand) =>
      operand.op === 'value' ? Number(operand.args) : Number.NaN,
    );
    const range = name === 'slice' ? Math.max(0, (to ?? Number.NaN) - (from || 0)) : Number.NaN;
    return Math.min(longestList(harness, list), Number.isNaN(range) ? UNBOUNDED : range);
  }
  const field = fieldOf(tree);
  return field ? longestField(harness, field) : UNBOUNDED;
}

/** The most elements that a `for_each` can give. A step without one has a single element. */
function mostElements(harness: Harness, list: Expression | undefined): number {
  let most = 1;
  if (list) {
    compileExpression(list.source, new Set(harness.nodes.keys()), undefined, (tree) => {
      most = longestList(harness, tree);
    });
  }
  return most;
}

function mostPasses(harness: Harness, { loops }: HarnessNode): number {
  return times(...loops.map(({ key }) => (harness.nodes.get(key) as NodeOf<'loop'>).max_iterations));
}

/** What one pass of a node can use by itself, without children. */
function ofOnePass(harness: Harness, node: HarnessNode, { ofItem }: Measure): number {
  if (node.type === 'parallel_group')
    return node.for_each
      ? times(mostElements(harness, node.for_each.elements), ofItem(node.for_each, node))
      : 0;
  if (!('role' in node)) return 0;
  return times(
    'seats' in node ? node.seats : 1,
    'max_rounds' in node ? node.max_rounds : 1,
    ofItem(node, node),
  );
}

/** Whether every other node comes before or after it, so that nothing else runs while it does. */
function runsAlone({ nodes }: Harness, { key }: HarnessNode): boolean {
  const [before, after] = [new Set([key]), new Set([key])];
  for (const found of before) for (const { from } of nodes.get(found)?.incoming ?? []) before.add(from);
  for (const found of after) for (const { to } of nodes.get(found)?.outgoing ?? []) after.add(to);
  // An end does no work.
  return [...nodes.values()].every(
    (node) => node.type === 'end' || before.has(node.key) || after.has(node.key),
  );
}

function mostOf(harness: Harness, measure: Measure): number | null {
  const inUnits = (amount: number | undefined): number => Math.round((amount ?? UNBOUNDED) * measure.per);
  const budget = inUnits(harness.policies.budget[measure.limit]);
  const nodes = [...harness.nodes.values()];
  const own = sum(nodes.map((node) => times(mostPasses(harness, node), ofOnePass(harness, node, measure))));

  let [byShape, byBudget] = [Math.min(own, budget), budget];
  for (const node of nodes) {
    if (node.type !== 'child_run') continue;
    const reserve = inUnits(node.budget?.[measure.limit]);
    const elements = mostElements(harness, node.for_each);
    byShape += times(mostPasses(harness, node), elements, Math.min(reserve, budget));
    // A parent hears late of what its children use. Each that has no budget of its own is given all that is left.
    const live = Math.min(elements, node.max_open);
    const isAlone = runsAlone(harness, node);
    if (reserve === UNBOUNDED) byBudget += times(Math.max(0, live - Number(isAlone)), budget);
    else if (!isAlone) byBudget += Math.min(budget, times(live, reserve));
  }
  const most = Math.min(byShape, byBudget);
  return most <= Number.MAX_SAFE_INTEGER ? most / measure.per : null;
}

/**
 * The most that one run can use, with its children, unless a person retries it. Every branch counts, and every loop
 * runs out. A cost is known only once it is reported, so an attempt is taken to stay within its role's reserve, and a
 * child within its budget.
 */
export function worstCaseOf(valid: HarnessDocument): WorstCase {
  const harness = compileHarness(valid as JsonObject);
  const { max_attempts } = harness.policies.retry;
  const costOf: Measure['ofItem'] = ({ role }, { type }) =>
    type === 'command' || type === 'pull_request'
      ? 0
      : times(max_attempts, microUsd(role.reserve?.cost_usd ?? UNBOUNDED));
  return {
    work_items: mostOf(harness, { limit: 'max_work_items', per: 1, ofItem: () => 1 }),
    cost_usd: mostOf(harness, { limit: 'max_cost_usd', per: MICRO_USD, ofItem: costOf }),
  };
}
