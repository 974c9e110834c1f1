export { applyPatch } from './apply/apply.ts';
export type { Carried, ChangeSet, Diff } from './change-set.ts';
export type { Checkout } from './checkout.ts';
export { Checkouts, type Code, type Pin } from './checkouts.ts';
export { signingProblem } from './signing.ts';
