import type { ApprovalView } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Form } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { CommentField, OptionField, useBar } from './verdict.tsx';

/** A decision names the digest of the subject on the page, so it holds for nothing else. */
export function Decide({ approval, startedBy }: { approval: ApprovalView; startedBy?: string }): ReactNode {
  const { approval_id, digest, status, options, decisions } = approval;
  const principal = useRead('whoami', {}).data?.principal;
  const bar = useBar()(approval, startedBy);
  const [comment, setComment, forget] = useKept(`comment ${approval_id}`, '');
  const [option, setOption] = useKept(`option ${approval_id}`, '');
  const [wasLate, setLate] = useState(false);
  const decide = useAction('decideApproval', 'record your decision', (answer) => {
    forget();
    // Agreeing with a decision that has been made is no error, and is not recorded.
    setLate(!answer.decisions.some(({ decided_by }) => decided_by === principal));
  });
  const verdict = { approval_id, digest, comment: comment || undefined };
  const agreed = decisions[0]?.option;

  if (status !== 'pending' || bar) {
    const isUnsent = comment !== '' && !decide.isPending;
    return (
      <>
        <Refused action={decide} />
        {wasLate && (
          <Notice tone="waiting" title="Someone decided just before you, so your decision was not needed." />
        )}
        {status === 'pending' && <p className="muted">{bar}</p>}
        {isUnsent && (
          <Notice tone="waiting" title="Your comment was not stored.">
            <Text>{comment}</Text>
          </Notice>
        )}
      </>
    );
  }
  return (
    <Form
      action={decide}
      onSubmit={() => decide.send({ ...verdict, decision: 'approve', option: options && option })}
    >
      {options && <OptionField options={agreed ? [agreed] : options} value={option} onChange={setOption} />}
      <CommentField value={comment} onChange={setComment} />
      <Refused action={decide} />
      <div className="row">
        <ActionButton action={decide} kind="primary">
          Approve
        </ActionButton>
        <ActionButton action={decide} onClick={() => decide.send({ ...verdict, decision: 'reject' })}>
          Reject
        </ActionButton>
      </div>
    </Form>
  );
}
