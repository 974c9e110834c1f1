import { hasRoleSomewhere, type Role } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';

/** It only decides what is offered. The server decides what is allowed. */
export function useMay(): (role: Role) => boolean {
  const caller = useRead('whoami', {}).data;
  return (role) => caller !== undefined && hasRoleSomewhere(caller, role);
}

export function May({ as: role, children }: { as: Role; children: ReactNode }): ReactNode {
  return useMay()(role) && children;
}
