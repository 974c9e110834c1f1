import { hasRoleSomewhere, type Role } from '@synod/contracts';
import { useCaller, useMayCall } from '../api/caller.tsx';
import type { OperationKey } from '../api/operations.ts';
import type { IconName } from '../ui/icon.tsx';

/** `g` followed by a section's key goes there. */
export const sections: { name: IconName; key: string; roles: Role[]; needs?: OperationKey }[] = [
  { name: 'home', key: 'o', roles: ['viewer', 'builder', 'delegate'] },
  { name: 'runs', key: 'r', roles: ['viewer'] },
  { name: 'approvals', key: 'a', roles: ['viewer'] },
  { name: 'harnesses', key: 'h', roles: ['viewer', 'builder'] },
  { name: 'triggers', key: 'i', roles: ['viewer'] },
  { name: 'board', key: 'b', roles: ['viewer'] },
  { name: 'tasks', key: 't', roles: ['delegate'] },
  { name: 'sessions', key: 's', roles: ['delegate'] },
  { name: 'runners', key: 'n', roles: ['delegate'] },
  { name: 'teams', key: 'm', roles: ['viewer', 'builder', 'delegate'] },
  { name: 'tokens', key: 'k', roles: ['admin'], needs: 'listTokens' },
  { name: 'connections', key: 'c', roles: ['builder'] },
  { name: 'notifications', key: 'f', roles: ['admin'] },
  { name: 'usage', key: 'u', roles: ['viewer'] },
  { name: 'audit', key: 'l', roles: ['auditor'] },
  { name: 'retention', key: 'e', roles: ['admin', 'auditor'], needs: 'getRetention' },
];

const PARENTS: Record<string, string> = { '': 'home', deliberations: 'runs', builder: 'harnesses' };

export function pathOf(section: string): string {
  return section === 'home' ? '/' : `/${section}`;
}

export function sectionAt(path: string): string {
  const [, first = ''] = path.split('/');
  return PARENTS[first] ?? first;
}

/** Those that the token may read. */
export function useSections(): typeof sections {
  const caller = useCaller() ?? { roles: [] };
  const mayCall = useMayCall();
  return sections.filter(
    ({ roles, needs }) => roles.some((role) => hasRoleSomewhere(caller, role)) && (!needs || mayCall(needs)),
  );
}
