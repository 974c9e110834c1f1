import type { RunEvent } from '@synod/contracts';
import { costSoFar } from '@synod/harness';
import { requestEffect, withdrawEffect } from '../../effects/state.ts';
import type { Run } from '../state.ts';

/**
 * What one commit may spend on moving its run, in the units of `limits.expression_cost`: about 20 ms. More would keep
 * other runs waiting, and less would cost more writes. The move that passes it is finished first.
 */
export const ALLOWANCE = 1_000_000;
const COST_PER_EVENT = 500;
/** The graph is examined for each step. */
const COST_PER_EDGE = 2;
const BYTES_PER_UNIT = 2;

/** The id and the kind of the effect by which a run goes on in a further commit. */
export const CONTINUE = 'continue';

export function beginCommit(run: Run, version: number): void {
  run.commit = { version, cost: 0, data_bytes_before: run.data_bytes };
}

/** Adds what a reaction costs to its commit's account. No event records that, and a replay does not need it. */
export function charged(run: Run, react: (mayMove: boolean) => RunEvent[]): RunEvent[] {
  const { commit } = run;
  const before = costSoFar();
  const events = react(
    commit.cost + (run.data_bytes - commit.data_bytes_before) / BYTES_PER_UNIT < ALLOWANCE,
  );
  commit.cost +=
    costSoFar() - before + events.length * COST_PER_EVENT + run.harness.edges.length * COST_PER_EDGE;
  return events;
}

export function isBetweenCommits(run: Run): boolean {
  return run.effects.has(CONTINUE);
}

export function continueLater(): RunEvent[] {
  return [requestEffect(CONTINUE, CONTINUE)];
}

export function withdrawContinuation(run: Run): RunEvent[] {
  return withdrawEffect(run.effects.get(CONTINUE));
}
