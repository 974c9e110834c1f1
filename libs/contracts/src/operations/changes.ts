import { z } from 'zod';
import { waitMs } from '../fields.ts';
import { method } from '../method.ts';
import { operation } from '../operation.ts';

export const listName = z.enum(['runs', 'approvals', 'harnesses', 'artifacts', 'board', 'tasks', 'sessions']);
export type ListName = z.infer<typeof listName>;

export const waitForChanges = operation({
  name: 'changes.wait',
  description:
    'Learn which of the lists that you may read have changed, so as to read only those again. Pass the cursor of the last answer, and wait_ms to wait for a change. It may name a list that has not changed.',
  toolset: 'runs',
  scope: 'team',
  service: 'projector',
  roles: ['viewer', 'builder', 'delegate'],
  readOnly: true,
  input: z.strictObject({
    cursor: z.string().max(100).optional().describe('From the last answer. Without it, every list is named.'),
    lists: z.array(listName).max(100).optional().describe('Only these lists. By default all.'),
    wait_ms: waitMs,
  }),
  output: z.object({
    changed: z.array(listName).describe('Empty if the wait ended first.'),
    cursor: z.string(),
  }),
});

/** Rows of a list have been stored. */
export interface ListChange {
  list: ListName;
  /** Of rows that only this principal and admins may see. */
  owner?: string;
  /** Left out, the rows have no team. */
  team?: string;
  /** Every team may see them. */
  shared?: true;
}

/** Reaches the projector at which the organisation's callers wait, as both are routed by the organisation. */
export const announceChanges = method<{ org: string; changes: ListChange[] }, object>(
  'projector',
  'announce_changes',
);
