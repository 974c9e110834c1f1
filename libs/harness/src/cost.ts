/** V8 keeps a larger object as a hash table, and sorts its keys each time that they are listed. */
export const MAX_UNHASHED_KEYS = 127;

let total = 0;

/**
 * What this process has spent on evaluating expressions and templates, and on checking values against
 * schemas, in the units of `limits.expression_cost`. All of these are synchronous, so two readings with no
 * `await` between them differ by the cost of the caller's own work, and by the same on every machine.
 */
export function costSoFar(): number {
  return total;
}

/** Takes whole units, so that the total stays exact. */
export function addCost(units: number): void {
  total += Math.ceil(units);
}
