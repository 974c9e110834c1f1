import {
  abridged,
  checkPayload,
  isJsonObject,
  type Json,
  limitExceeded,
  limits,
  type PlanEntry,
  planEntry,
  Refusal,
  tryParse,
} from '@synod/contracts';
import { cycleText, findCycle } from './cycles.ts';

const NODE_ID = /^node_[0-9a-f]{24}_\d+$/;
const PROBLEMS_SHOWN = 20;

type Problem = {
  code: 'shape' | 'duplicate_key' | 'unknown_reference' | 'cycle';
  path: string;
  message: string;
};

/**
 * Checks all that can be known of a plan without the board. It refuses with `task_plan.invalid`, or with
 * `limit.exceeded`.
 */
export function readPlan(flowNodes: Json): PlanEntry[] {
  const entries = readEntries(flowNodes);
  refuseAny([
    ...duplicateKeys(entries),
    ...unknownReferences(entries, (id) => NODE_ID.test(id)),
    ...cycleThrough(entries, 'parent'),
    ...cycleThrough(entries, 'depends_on'),
  ]);
  return entries;
}

export function checkPlanLinks(entries: PlanEntry[], isOnBoard: (nodeId: string) => boolean): void {
  refuseAny(unknownReferences(entries, isOnBoard));
}

export function checkDependencyCount(dependsOn: string[] | undefined): void {
  if (dependsOn && dependsOn.length > limits.node_dependencies.max)
    throw limitExceeded('node_dependencies', 'A depends_on');
}

/** The place of the entry that each key names. */
export function placesByKey(entries: PlanEntry[]): Map<string, number> {
  return new Map(entries.flatMap(({ key }, index) => (key === undefined ? [] : [[key, index] as const])));
}

function readEntries(flowNodes: Json): PlanEntry[] {
  if (!Array.isArray(flowNodes) || flowNodes.length === 0)
    throw invalidPlan([
      { code: 'shape', path: 'flow_nodes', message: 'It must be a list of one entry or more.' },
    ]);
  if (flowNodes.length > limits.plan_nodes.max) throw limitExceeded('plan_nodes', 'The plan');
  checkPayload(flowNodes, 'The plan');
  const parsed = tryParse(planEntry.array(), flowNodes.map(withoutNulls));
  if (!parsed.success) {
    throw invalidPlan(
      parsed.error.issues.slice(0, PROBLEMS_SHOWN).map(({ path, message }) => ({
        code: 'shape',
        path: pathOf(...path),
        message: `${message.slice(0, 200)}.`,
      })),
    );
  }
  for (const entry of parsed.data) checkDependencyCount(entry.depends_on);
  return parsed.data;
}

/** Models write null for what they mean to leave out. */
function withoutNulls(entry: Json): Json {
  return isJsonObject(entry)
    ? Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null))
    : entry;
}

function duplicateKeys(entries: PlanEntry[]): Problem[] {
  const places = placesByKey(entries);
  return entries.flatMap(({ key }, index): Problem[] => {
    if (key === undefined || places.get(key) === index) return [];
    const message = `A later entry has the key "${abridged(key)}" too.`;
    return [{ code: 'duplicate_key', path: pathOf(index, 'key'), message }];
  });
}

function unknownReferences(entries: PlanEntry[], isNode: (reference: string) => boolean): Problem[] {
  const places = placesByKey(entries);
  return entries.flatMap((entry, index) =>
    (['parent', 'depends_on'] as const).flatMap((field) =>
      referencesIn(entry, field)
        .filter((reference) => !places.has(reference) && !isNode(reference))
        .map(
          (reference): Problem => ({
            code: 'unknown_reference',
            path: pathOf(index, field),
            message: `"${abridged(reference)}" is neither a key in this plan nor a node on the board.`,
          }),
        ),
    ),
  );
}

/** No node on the board refers to an entry, so a cycle can only lie within the plan. */
function cycleThrough(entries: PlanEntry[], field: 'parent' | 'depends_on'): Problem[] {
  const links = new Map(entries.map((entry) => [entry.key, referencesIn(entry, field)]));
  const places = placesByKey(entries);
  const cycle = findCycle(places.keys(), (key) => links.get(key) ?? []);
  if (!cycle) return [];
  const path = pathOf(places.get(cycle[0] as string) as number, field);
  return [{ code: 'cycle', path, message: `These entries form a cycle: ${cycleText(cycle)}.` }];
}

function referencesIn(entry: PlanEntry, field: 'parent' | 'depends_on'): string[] {
  return [entry[field] ?? []].flat();
}

function pathOf(...steps: PropertyKey[]): string {
  return `flow_nodes${steps.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('')}`;
}

function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw invalidPlan(problems.slice(0, PROBLEMS_SHOWN));
}

function invalidPlan(errors: Problem[]): Refusal {
  return new Refusal(
    'task_plan.invalid',
    `The plan is not valid. ${errors.map(({ path, message }) => `${path}: ${message}`).join(' ')}`,
    'Correct flow_nodes and send it again. An entry is {title, key?, kind?, description?, parent?, depends_on?}.',
    { errors },
  );
}
