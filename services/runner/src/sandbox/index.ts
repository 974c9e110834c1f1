export type { Cell } from './cell.ts';
export { unenforcedHosts } from './config.ts';
export { Denials } from './denials.ts';
export { madeAt, type Needs, type Place } from './layout.ts';
export { checkSandbox, Sandbox } from './sandbox.ts';
