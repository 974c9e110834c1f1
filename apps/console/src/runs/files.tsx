import type { RunView, StepView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { counted } from '../text/format.ts';
import { Notice } from '../ui/states.tsx';
import { Fold, Text } from '../ui/text.tsx';

/** What the run made of the uncommitted work in its project's folder. */
export function UncommittedNotice({ workspace }: Pick<RunView, 'workspace'>): ReactNode {
  const { included, files = [] } = workspace?.uncommitted ?? {};
  if (files.length === 0) return null;
  return (
    <Fold summary={`Started ${included ? 'from' : 'without'} ${counted(files.length, 'uncommitted file')}`}>
      <Text>{files.join('\n')}</Text>
    </Fold>
  );
}

export function DiscardedNotice({ steps }: { steps: StepView[] }): ReactNode {
  const lines = steps.flatMap(({ node, discarded_files = [] }) =>
    discarded_files.map((path) => `${node}: ${path}`),
  );
  if (lines.length === 0) return null;
  return (
    <Notice tone="waiting" title="Written, but not handed on">
      <Text>{[...new Set(lines)].join('\n')}</Text>
    </Notice>
  );
}
