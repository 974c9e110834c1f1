import { hasRole, hasRoleSomewhere, type Role } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';

/** It only decides what is offered. The server decides what is allowed. */
export function useMay(): (role: Role) => boolean {
  const caller = useRead('whoami', {}).data;
  return (role) => caller !== undefined && hasRoleSomewhere(caller, role);
}

/** With `of`, the role must be held for that thing's team. */
export function May({
  as: role,
  of,
  children,
}: {
  as: Role;
  of?: { team?: string };
  children: ReactNode;
}): ReactNode {
  const caller = useRead('whoami', {}).data ?? { roles: [] };
  return (of ? hasRole(caller, role, of.team) : hasRoleSomewhere(caller, role)) && children;
}
