import type { ApprovalRow } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { visible } from '../text/visible.ts';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import type { Selection } from '../ui/selection.tsx';
import { Notice } from '../ui/states.tsx';
import { Fold } from '../ui/text.tsx';
import { Subject } from './subject.tsx';
import { CommentField, OptionField } from './verdict.tsx';

const VERBS = { approve: 'Approve', reject: 'Reject' } as const;

/** One decision on the ticked requests, each with the digest that it had when it was ticked. */
export function DecideMany({ selection }: { selection: Selection<ApprovalRow> }): ReactNode {
  const { entries, nameOf } = selection;
  const [comment, setComment, forget] = useKept('comment on many', '');
  const [option, setOption] = useState('');
  const [refused, setRefused] = useState<string[]>([]);
  const decide = useAction('decideApprovals', 'record your decisions', ({ results }) => {
    const told = entries.flatMap((entry, at) => {
      const error = results[at]?.error;
      return error ? `${nameOf(entry)}: ${error.message}` : [];
    });
    setRefused(told);
    if (told.length === 0) forget();
    selection.clear();
  });
  const options = entries[0]?.options?.filter((one) =>
    entries.every((entry) => entry.options?.includes(one)),
  );
  const approvals = entries.map(({ approval_id, digest }) => ({ approval_id, digest }));
  const dismiss = (
    <button type="button" className="button slim" onClick={() => setRefused([])}>
      Dismiss
    </button>
  );

  return (
    <>
      {refused.length > 0 && (
        <Notice tone="bad" title={`${refused.length} could not be decided.`} action={dismiss}>
          {[...new Set(refused)].map((line) => (
            <p key={line}>{visible(line)}</p>
          ))}
        </Notice>
      )}
      <div className="row wrap">
        <span className="muted grow">
          {entries.length > 0 ? `${entries.length} selected` : 'Tick requests to decide many at once.'}
        </span>
        {(['approve', 'reject'] as const).map((decision) => {
          const choices = decision === 'approve' && options?.length ? options : undefined;
          const verdict = { decision, option: choices && option, comment: comment || undefined };
          return (
            entries.length > 0 && (
              <Opener key={decision} label={`${VERBS[decision]} selected`} needs="decideApprovals">
                {(close) => (
                  <ActionDialog
                    title={`${VERBS[decision]} ${entries.length} at once?`}
                    verb={`${VERBS[decision]} ${entries.length}`}
                    danger={decision === 'reject'}
                    action={decide}
                    onClose={close}
                    onSubmit={() => decide.send({ approvals, ...verdict })}
                  >
                    {entries.map((entry) => (
                      <Fold key={entry.approval_id} summary={visible(nameOf(entry))}>
                        {entry.truncated && (
                          <p className="muted">This is cut short. Its own page has all of it.</p>
                        )}
                        <Subject of={entry.subject} />
                      </Fold>
                    ))}
                    {choices && <OptionField options={choices} value={option} onChange={setOption} />}
                    <CommentField value={comment} onChange={setComment} />
                  </ActionDialog>
                )}
              </Opener>
            )
          );
        })}
      </div>
    </>
  );
}
