import type { Json, JsonObject } from '@synod/contracts';
import type { HarnessNode } from '@synod/harness';
import type { Run, Step } from '../state.ts';

/** Of several passes of one node, the newest counts. */
function newestByNode(steps: Step[]): Step[] {
  const byNode = new Map<string, Step>();
  for (const step of steps) {
    if (step.number > (byNode.get(step.node.key)?.number ?? 0)) byNode.set(step.node.key, step);
  }
  return [...byNode.values()];
}

/** The steps that lead to a node as it starts. A head that runs again is also fed by what fed its loop node. */
export function feedersOf(run: Run, node: HarnessNode): Step[] {
  return [
    ...node.incoming.filter((edge) => run.flow.isTaken(edge)).map((edge) => edge.from),
    ...node.loops
      .filter((loop) => loop.head === node.key && run.flow.passOf(loop) > 1)
      .map((loop) => loop.key),
  ].flatMap((key) => run.latest.get(key) ?? []);
}

export function sourcesOf(feeders: Step[]): Step[] {
  return newestByNode(
    feeders.flatMap((step) => (step.behaviour.onlySteers && !step.error ? step.sources : [step])),
  );
}

/** A step's sources, and the sources of those that show theirs, such as gates. Only the latest pass is looked through. */
export function upstreamOf(step: Step): Step[] {
  const found = new Map<string, Step>();
  const queue = [...step.sources, ...(step.behaviour.alsoSees?.(step) ?? [])];
  for (const source of queue) {
    if (source.number <= (found.get(source.node.key)?.number ?? 0)) continue;
    found.set(source.node.key, source);
    if (source.behaviour.showsSources) queue.push(...source.sources);
  }
  return [...found.values()];
}

/** The steps whose work a step builds on. */
export function predecessorsOf(step: Step): Step[] {
  return upstreamOf(step).filter(({ behaviour }) => !behaviour.isGate);
}

export function outputsByNode(steps: Step[]): JsonObject {
  return Object.fromEntries(steps.map((step) => [step.node.key, step.output]));
}

/** One step's output as it is, and several by node key. */
export function combinedOutput(steps: Step[]): Json {
  if (steps.length > 1) return outputsByNode(steps);
  return steps[0]?.output ?? null;
}
