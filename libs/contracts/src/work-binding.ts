import { z } from 'zod';
import { name } from './fields.ts';

const names = z.array(name).min(1).max(100);

export const workBinding = z.strictObject({
  harnesses: names.optional().describe('Only work of the harnesses with these keys or ids.'),
  roles: names.optional().describe('Only work of these roles, as harnesses name them.'),
});
export type WorkBinding = z.infer<typeof workBinding>;

export function isBound({ harnesses, roles }: WorkBinding = {}): boolean {
  return harnesses !== undefined || roles !== undefined;
}

/** As in "the role fixer of the harness incident". */
export function describeBinding({ harnesses, roles }: WorkBinding): string {
  return [roles && `the role ${roles.join(' or ')}`, harnesses && `the harness ${harnesses.join(' or ')}`]
    .filter(Boolean)
    .join(' of ');
}
