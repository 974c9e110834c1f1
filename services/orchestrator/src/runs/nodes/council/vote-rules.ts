import type { VoteRule } from '@synod/harness';

/** A vote's proposal ids, best first. It is never empty: abstentions are not counted here. */
export type Choices = readonly string[];

export interface Count {
  /** Null when no proposal wins, as in a tie. */
  winner: string | null;
  tally: Record<string, number>;
}

/** The result depends on neither the order of the proposals nor that of the votes. */
export function countVotes(
  { rule, threshold }: { rule: VoteRule; threshold?: number },
  proposalIds: readonly string[],
  votes: readonly Choices[],
): Count {
  const ids = proposalIds.toSorted();
  if (rule === 'ranked') return schulze(ids, votes);

  const tally = Object.fromEntries(
    ids.map((id) => [id, votes.filter((vote) => backs(rule, vote, id)).length]),
  );
  const most = Math.max(...Object.values(tally));
  const leader = only(ids.filter((id) => tally[id] === most));
  return { winner: most > 0 && isEnough(rule, most, votes.length, threshold) ? leader : null, tally };
}

/** Whether a vote is for this proposal. One that is not for the winner is dissent. */
export function backs(rule: VoteRule, vote: Choices, proposalId: string): boolean {
  return rule === 'approval' ? vote.includes(proposalId) : vote[0] === proposalId;
}

function only(ids: string[]): string | null {
  return ids.length === 1 ? (ids[0] ?? null) : null;
}

function isEnough(
  rule: Exclude<VoteRule, 'ranked'>,
  count: number,
  total: number,
  threshold?: number,
): boolean {
  switch (rule) {
    case 'plurality':
    case 'approval':
      return true;
    case 'majority':
      return count * 2 > total;
    case 'supermajority':
      // Dividing rounds as the threshold was rounded; multiplying would make 55 of 100 miss 0.55.
      return threshold === undefined ? count * 3 >= total * 2 : count / total >= threshold;
    case 'unanimous':
      return count === total;
  }
}

/** A square table of numbers, by the positions of two proposals. */
class Pairs {
  private readonly cells: Int32Array;

  constructor(private readonly size: number) {
    this.cells = new Int32Array(size * size);
  }

  get(a: number, b: number): number {
    return this.cells[a * this.size + b] ?? 0;
  }

  set(a: number, b: number, value: number): void {
    this.cells[a * this.size + b] = value;
  }
}

function schulze(ids: string[], votes: readonly Choices[]): Count {
  const places = [...ids.keys()];
  const paths = strongestPaths(places, preferences(ids, votes));
  const beats = (a: number, b: number): boolean => paths.get(a, b) > paths.get(b, a);
  const unbeaten = ids.filter((_id, a) => !places.some((b) => beats(b, a)));
  return {
    winner: votes.length > 0 ? only(unbeaten) : null,
    tally: Object.fromEntries(ids.map((id, a) => [id, places.filter((b) => beats(a, b)).length])),
  };
}

/** How many voters put one proposal above another. Those that a vote leaves out rank equal last. */
function preferences(ids: string[], votes: readonly Choices[]): Pairs {
  const above = new Pairs(ids.length);
  for (const vote of votes) {
    const ranks = ids.map((id) => (vote.includes(id) ? vote.indexOf(id) : vote.length));
    for (const [a, rank] of ranks.entries()) {
      for (const [b, other] of ranks.entries()) if (rank < other) above.set(a, b, above.get(a, b) + 1);
    }
  }
  return above;
}

/** A path is as strong as its weakest win, and a win as strong as the votes for it. */
function strongestPaths(places: number[], above: Pairs): Pairs {
  const paths = new Pairs(places.length);
  for (const a of places) {
    for (const b of places) if (above.get(a, b) > above.get(b, a)) paths.set(a, b, above.get(a, b));
  }
  for (const via of places) {
    for (const a of places) {
      const first = paths.get(a, via);
      if (first === 0) continue;
      for (const b of places) paths.set(a, b, Math.max(paths.get(a, b), Math.min(first, paths.get(via, b))));
    }
  }
  return paths;
}
