import type { Edge, Harness, HarnessNode, Loop } from '@synod/harness';

/** The nodes that an outcome leads to. */
export function nextOf({ key, loops: [loop], outgoing }: HarnessNode, outcome: string | null): string[] {
  if (loop?.key === key && outcome === 'repeat') return [loop.head];
  return outgoing.filter((edge) => edge.on === outcome).map((edge) => edge.to);
}

/**
 * Where a run stands in its graph: joins, skips, loops and breaks. It knows nothing of what nodes do.
 * All of it is about the current iteration, so its size is bounded by the graph's.
 */
export class Flow {
  /** A node that is absent has not had its turn. */
  private readonly turns = new Map<string, 'running' | 'over'>();
  /** By index. An edge that is absent is still pending. */
  private readonly edges = new Map<number, 'taken' | 'skipped'>();
  private readonly repeats = new Map<string, number>();
  private readonly endedLoops = new Set<string>();

  constructor(private readonly harness: Harness) {}

  /** The nodes that have not had their turn and whose incoming edges are all resolved, in topological order. */
  *ready(): Generator<{ node: HarnessNode; runs: boolean }> {
    for (const node of this.harness.nodes.values()) {
      if (this.turns.has(node.key) || !node.incoming.every((edge) => this.isResolved(edge))) continue;
      yield { node, runs: node.incoming.length === 0 || node.incoming.some((edge) => this.isTaken(edge)) };
    }
  }

  isTaken(edge: Edge): boolean {
    return this.edges.get(edge.index) === 'taken';
  }

  /** False for a node that a break has cut off while it ran. */
  isRunning(node: HarnessNode): boolean {
    return this.turns.get(node.key) === 'running';
  }

  passOf(loop: Loop | undefined): number {
    return 1 + ((loop && this.repeats.get(loop.key)) ?? 0);
  }

  start(node: HarnessNode): void {
    this.turns.set(node.key, 'running');
  }

  skip(node: HarnessNode): void {
    this.close(node);
  }

  /** Goes on from a node to those in `next`. */
  finish(node: HarnessNode, next: string[]): void {
    const loop = this.harness.loops.get(node.key);
    if (loop && next.includes(loop.head)) {
      this.repeat(loop);
      return;
    }
    const taken = node.outgoing.filter((edge) => next.includes(edge.to));
    for (const edge of taken) this.edges.set(edge.index, 'taken');
    this.close(node);
    for (const left of taken.flatMap((edge) => edge.leaves)) {
      for (const member of this.bodyOf(left)) this.close(member);
    }
  }

  /** Gives the nodes that a failure stopped their turn again. */
  reopen(): void {
    for (const [key, turn] of this.turns) if (turn === 'running') this.turns.delete(key);
  }

  /** An exit that was not taken may yet be in a later pass, so it counts only once its loops have ended. */
  private isResolved(edge: Edge): boolean {
    const state = this.edges.get(edge.index);
    return (
      state === 'taken' || (state === 'skipped' && edge.leaves.every(({ key }) => this.endedLoops.has(key)))
    );
  }

  private close(node: HarnessNode): void {
    this.turns.set(node.key, 'over');
    for (const { index } of node.outgoing) if (!this.edges.has(index)) this.edges.set(index, 'skipped');
    if (this.harness.loops.has(node.key)) this.endedLoops.add(node.key);
  }

  /** The edges into the head come from outside the body and stay taken, so the head is ready at once. */
  private repeat(loop: Loop): void {
    const passesRun = this.passOf(loop);
    for (const node of this.bodyOf(loop)) {
      this.turns.delete(node.key);
      this.repeats.delete(node.key);
      this.endedLoops.delete(node.key);
      for (const { index } of node.outgoing) this.edges.delete(index);
    }
    this.repeats.set(loop.key, passesRun);
  }

  private bodyOf(loop: Loop): HarnessNode[] {
    return [...loop.body].flatMap((key) => this.harness.nodes.get(key) ?? []);
  }
}
