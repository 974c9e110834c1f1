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
  /** By loop: the node that left it, and those that this cut off. */
  private readonly exits = new Map<string, { by: string; cutOff: string[] }>();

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
      const cutOff = this.bodyOf(left).filter(({ key }) => this.turns.get(key) !== 'over');
      this.exits.set(left.key, { by: node.key, cutOff: cutOff.map(({ key }) => key) });
      for (const member of cutOff) this.close(member);
    }
  }

  /** Whether a node has run or been skipped in the present pass. */
  hasHadTurn(key: string): boolean {
    return this.turns.has(key) && ![...this.exits.values()].some(({ cutOff }) => cutOff.includes(key));
  }

  /**
   * These nodes and all after them, in topological order. A loop that goes on may be left by any of its exits, so
   * those come after it too. If a break had ended it, that is undone.
   */
  from(keys: string[]): string[] {
    const found = new Set(keys);
    for (const key of found) {
      const loop = this.harness.loops.get(key);
      const exit = this.exits.get(key);
      const edges = loop
        ? this.bodyOf(loop).flatMap(({ outgoing }) => outgoing.filter(({ to }) => !loop.body.has(to)))
        : (this.harness.nodes.get(key)?.outgoing ?? []);
      for (const { to } of edges) found.add(to);
      for (const other of exit ? [exit.by, ...exit.cutOff] : []) found.add(other);
    }
    return [...this.harness.nodes.keys()].filter((key) => found.has(key));
  }

  /** Gives their turn again to the nodes that a failure stopped, and to those that are to run `anew`. */
  reopen(anew: string[]): void {
    for (const key of anew) this.forget(key);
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
    for (const key of loop.body) this.forget(key);
    this.repeats.set(loop.key, passesRun);
  }

  private forget(key: string): void {
    for (const state of [this.turns, this.repeats, this.endedLoops, this.exits]) state.delete(key);
    for (const { index } of this.harness.nodes.get(key)?.outgoing ?? []) this.edges.delete(index);
  }

  private bodyOf(loop: Loop): HarnessNode[] {
    return [...loop.body].flatMap((key) => this.harness.nodes.get(key) ?? []);
  }
}
