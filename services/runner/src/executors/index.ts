export { agentTypes, executorsConfig } from './config.ts';
export type * from './executor.ts';
export { type FoundExecutors, findExecutors, withdrawUnconfined } from './find-executors.ts';
export { cheapestModel } from './models.ts';
export { matcherOf } from './output-schema.ts';
export { priceReferences, pricesConfig } from './prices.ts';
