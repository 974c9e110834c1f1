import { z } from 'zod';

export const lineage = z.object({
  parent_run_id: z.string().nullable().describe('The run whose child_run step started this one.'),
  root_run_id: z.string().describe('The run at the top of its tree; its own id if it has no parent.'),
});
export type Lineage = z.infer<typeof lineage>;

/** Where a run stands in its tree, by its first event. */
export function lineageOf(runId: string, { ancestors = [] }: { ancestors?: string[] }): Lineage {
  return { parent_run_id: ancestors.at(-1) ?? null, root_run_id: ancestors[0] ?? runId };
}
