import { hasRole, hasRoleSomewhere, mayCall, type Role } from '@synod/contracts';
import type { ReactNode } from 'react';
import { type Answer, declarations, type OperationKey } from './operations.ts';
import { useRead } from './queries.ts';

/** Who is signed in. Their roles only decide what is offered. The server decides what is allowed. */
export function useCaller(): Answer<'whoami'> | undefined {
  return useRead('whoami', {}).data;
}

export function useMayCall(): (key: OperationKey) => boolean {
  const caller = useCaller();
  return (key) => caller !== undefined && mayCall(caller, declarations[key]);
}

interface MayProps {
  as: Role;
  /** The role must be held for this thing's team. */
  of?: { team?: string };
  children: ReactNode;
}

export function May({ as: role, of, children }: MayProps): ReactNode {
  const caller = useCaller() ?? { roles: [] };
  return (of ? hasRole(caller, role, of.team) : hasRoleSomewhere(caller, role)) && children;
}
