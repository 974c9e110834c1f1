/** Costs are added up in millionths of a dollar, so that sums are exact. */
export const MICRO_USD = 1_000_000;

export function microUsd(usd: number): number {
  return Math.round(usd * MICRO_USD);
}
