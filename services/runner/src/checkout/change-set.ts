import type { DiffCounts } from '../workspace/diff-summary.ts';

/** One attempt's changes, with all that another machine needs to apply them. */
export interface ChangeSet {
  id: string;
  /**
   * The change sets that its attempt started from, joined in this order: none for the pinned commit, and
   * several after parallel branches.
   */
  parents: readonly string[];
  /** The git tree that applying it gives. When it is known, a rebuild that differs is refused. */
  tree?: string;
  /** A binary git patch against the tree that its attempt started from. */
  patch: Uint8Array;
}

/** What a change set is on another base. Its patch is empty if that base has the changes already. */
export type Carried = Required<Omit<ChangeSet, 'parents'>>;

/** A binary git patch with what it changes. Its paths start at the top of the repository. */
export interface Diff extends DiffCounts {
  patch: Buffer;
}

/** The change sets that no other builds on, in the order given. */
export function headsOf(changeSets: readonly Pick<ChangeSet, 'id' | 'parents'>[]): string[] {
  const builtOn = new Set(changeSets.flatMap(({ parents }) => parents));
  return changeSets.map(({ id }) => id).filter((id) => !builtOn.has(id));
}
