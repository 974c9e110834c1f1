export { applyPatch } from './apply/apply.ts';
export type { ChangeSet, Diff } from './change-set.ts';
export type { Checkout } from './checkout.ts';
export { Checkouts, type Code } from './checkouts.ts';
