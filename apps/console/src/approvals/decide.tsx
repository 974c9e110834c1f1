import { type ApprovalView, isNamedApprover } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useCaller, useMayCall } from '../api/caller.tsx';
import { useKept } from '../api/kept.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Form } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { CommentField, OptionField } from './verdict.tsx';

/** Why the person cannot decide a pending request, if they cannot. */
function useBar(approval: ApprovalView, startedBy: string | undefined): string | undefined {
  const caller = useCaller();
  const mayCall = useMayCall();
  if (!caller || !mayCall('decideApproval')) return 'Deciding needs a token with the role approver.';
  if (!isNamedApprover(approval, caller)) return `Only ${approval.approvers.join(' or ')} can decide this.`;
  if (!approval.allow_requester && startedBy === caller.principal)
    return 'You started this run, so someone else must decide.';
  if (approval.barred?.includes(caller.principal))
    return "You put or fired this run's trigger, so someone else must decide.";
  const hasDecided = approval.decisions.some(({ decided_by }) => decided_by === caller.principal);
  return hasDecided ? 'You have approved. It waits for others.' : undefined;
}

/** A decision names the digest of the subject on the page, so it holds for nothing else. */
export function Decide({ approval, startedBy }: { approval: ApprovalView; startedBy?: string }): ReactNode {
  const { approval_id, digest, status, options, decisions } = approval;
  const principal = useCaller()?.principal;
  const bar = useBar(approval, startedBy);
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
