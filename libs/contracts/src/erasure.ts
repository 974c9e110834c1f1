import { method } from './method.ts';

/** A tombstone that is pending counts as this effect of its stream. */
export const ERASURE_EFFECT = 'erasure';
/** This long after a stream took its last change, any write that began before has landed, or never will. */
export const ERASE_AGAIN_MS = 60_000;

/** The kinds of stream that are erased by age. */
export const retainedCategories = ['run', 'task', 'session', 'firing'] as const;
export type RetainedCategory = (typeof retainedCategories)[number];

export interface EndedThing {
  key: string;
  team?: string;
  ended_at_ms: number;
}

export const erasureMethods = {
  /** The keys of all the artifacts that have been recorded for these runs. */
  artifactsOf: method<{ org: string; run_ids: string[] }, { keys: string[] }>(
    'projector',
    'artifacts_of_runs',
  ),
  /** Resolves once no view has a row of these streams, each of which has a tombstone at that version. */
  eraseRows: method<{ heads: { org: string; category: string; key: string; version: number }[] }, object>(
    'projector',
    'erase_rows',
  ),
  /** A page of the root runs, tasks, sessions or firings that ended before a time. One that is empty may not be the last. */
  listEnded: method<
    { org: string; category: RetainedCategory; before_ms: number; cursor?: string },
    { ended: EndedThing[]; next_cursor: string | null }
  >('projector', 'list_ended'),
  /** Has a replica begin a round of housekeeping: for all if one is due, or at once for an organisation's retention. */
  keepHouse: method<{ org?: string; is_awaited?: boolean }, object>('orchestrator', 'keep_house'),
};
