import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { Confirm } from '../ui/dialog.tsx';

const WORDS = {
  run: {
    operation: 'eraseRun',
    lost: 'Its input, outputs, comments, artifacts and changes are removed for good, with those of all its child runs.',
  },
  task: {
    operation: 'eraseTask',
    lost: 'Its prompt, answer, logs and artifacts are removed for good, and it can no longer be reverted.',
  },
} as const;

/** For a root run or a task that has ended. */
export function Erase({ noun, id }: { noun: keyof typeof WORDS; id: string }): ReactNode {
  const { operation, lost } = WORDS[noun];
  const erase = useAction(operation, `erase the ${noun}`);
  return (
    <Confirm
      label="Erase"
      title={`Erase this ${noun}?`}
      verb={`Erase ${noun}`}
      action={erase}
      onConfirm={() => erase.send({ run_id: id })}
    >
      <p>{lost}</p>
      <p>What it cost stays in the totals, and who did what stays in the audit log.</p>
    </Confirm>
  );
}
