import type { Expression, Harness, Template } from '@synod/harness';
import type { Run, Step } from '../state.ts';

/** As deep as a node keeps an expression: `for_each.prompt`, or `run[0]`. One more leaves room for a map of them. */
const SETTING_LEVELS = 3;

/** Found by their form, so that a new setting or node type cannot be forgotten. */
function evaluatedIn(setting: unknown, levels: number): (Expression | Template)[] {
  if (typeof setting !== 'object' || setting === null) return [];
  const { evaluate, render } = setting as Partial<Expression & Template>;
  if (typeof (evaluate ?? render) === 'function') return [setting as Expression | Template];
  const inner = setting instanceof Map ? [...setting.values()] : Object.values(setting);
  return levels > 0 ? inner.flatMap((value) => evaluatedIn(value, levels - 1)) : [];
}

/** The nodes that the expressions and templates in a node, or in one of its settings, read. */
export function nodesReadBy({ nodes }: Harness, settings: unknown): string[] {
  const keys = evaluatedIn(settings, SETTING_LEVELS)
    .flatMap(({ reads }) => reads)
    .flatMap(([variable, key]) => (variable === 'steps' ? [key] : []));
  return keys.includes(undefined) ? [...nodes.keys()] : [...new Set(keys as string[])];
}

export function latestOf({ latest }: Run, nodes: readonly string[]): Step[] {
  return nodes.flatMap((key) => latest.get(key) ?? []);
}

/** Called as a step starts and as it ends, since a loop may replace what it read. */
export function noteReads(run: Run, step: Step): void {
  const { reads = [] } = step.behaviour;
  if (reads.length > 0) step.read = new Set([...(step.read ?? []), ...latestOf(run, reads)]);
}
