import type { Claimer } from '@synod/contracts';
import type { Clock } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import { claimScopeOf } from './matcher.ts';

/** An agent that is busy with one item is away for about a lease period, 5 minutes by default. */
const LATELY_MS = 5 * 60_000;
/** A run's explanation needs each sort of claimer, not every one of a fleet. */
const AGENTS_PER_SORT = 3;
const SCOPES = 5000;
const CLAIMERS_PER_SCOPE = 200;

function sortOf({ principal, role, harness, capabilities, model, runner, remit }: Claimer): string {
  return JSON.stringify([principal, role, harness, capabilities, model, runner?.offers, remit]);
}

/** A few agents of each sort. */
export function fewOfEachSort(claimers: Claimer[]): Claimer[] {
  const bySort = new Map<string, Map<string, Claimer>>();
  for (const claimer of claimers) {
    const agents = bySort.get(sortOf(claimer)) ?? new Map<string, Claimer>();
    if (agents.size < AGENTS_PER_SORT) agents.set(claimer.agent_id, claimer);
    bySort.set(sortOf(claimer), agents);
  }
  return [...bySort.values()].flatMap((agents) => [...agents.values()]);
}

/** Remembers who has asked for work lately. It serves only to explain why a run waits. */
export class Callers {
  private readonly scopes = new LRUCache<string, Map<string, { claimer: Claimer; atMs: number }>>({
    max: SCOPES,
  });

  constructor(private readonly clock: Clock) {}

  note(org: string, runId: string | undefined, claimer: Claimer): void {
    const scope = claimScopeOf(org, runId);
    const seen = this.scopes.get(scope) ?? new Map();
    const name = sortOf(claimer) + claimer.agent_id;
    seen.delete(name);
    seen.set(name, { claimer, atMs: this.clock.monotonic() });
    if (seen.size > CLAIMERS_PER_SCOPE) seen.delete(seen.keys().next().value);
    this.scopes.set(scope, seen);
  }

  lately(org: string, runId: string): Claimer[] {
    const sinceMs = this.clock.monotonic() - LATELY_MS;
    return [org, claimScopeOf(org, runId)]
      .flatMap((scope) => [...(this.scopes.get(scope)?.values() ?? [])])
      .filter(({ atMs }) => atMs >= sinceMs)
      .map(({ claimer }) => claimer);
  }
}
