import { z } from 'zod';

export const whenFull = z.enum(['queue', 'join', 'replace', 'refuse']);

/** A harness's `concurrency`, with its key as rendered for one run. */
export const concurrency = z.object({ key: z.string(), limit: z.number(), when_full: whenFull });
export type Concurrency = z.infer<typeof concurrency>;
