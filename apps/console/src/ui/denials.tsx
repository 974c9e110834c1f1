import { denialCures } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Notice } from './states.tsx';
import { Text } from './text.tsx';

/** The hosts and paths that a runner's sandbox kept from a task or a step. */
export function DenialsNotice({ denials = [] }: { denials?: string[] }): ReactNode {
  if (denials.length === 0) return null;
  return (
    <Notice tone="waiting" title="Refused by the sandbox">
      <Text code>{denials.join('\n')}</Text>
      <Text>{denialCures(denials).join('\n')}</Text>
    </Notice>
  );
}
