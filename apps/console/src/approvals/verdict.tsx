import { type ApprovalView, isNamedApprover } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useMayCall } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { Field, Select } from '../ui/form.tsx';

export function approversOf({ approvers }: ApprovalView): string {
  return approvers.join(', ') || 'Any approver';
}

/** Why the person cannot decide a pending request, if they cannot. */
export function useBar(): (approval: ApprovalView, startedBy: string | undefined) => string | undefined {
  const caller = useRead('whoami', {}).data;
  const mayCall = useMayCall();
  return (approval, startedBy) => {
    if (!caller || !mayCall('decideApproval')) return 'Deciding needs a token with the role approver.';
    if (!isNamedApprover(approval, caller)) return `Only ${approval.approvers.join(' or ')} can decide this.`;
    if (!approval.allow_requester && startedBy === caller.principal)
      return 'You started this run, so someone else must decide.';
    if (approval.barred?.includes(caller.principal))
      return "You put or fired this run's trigger, so someone else must decide.";
    const hasDecided = approval.decisions.some(({ decided_by }) => decided_by === caller.principal);
    return hasDecided ? 'You have approved. It waits for others.' : undefined;
  };
}

interface ControlProps {
  value: string;
  onChange(value: string): void;
}

export function OptionField({ options, ...control }: ControlProps & { options: string[] }): ReactNode {
  return (
    <Field label="Option" name="option" hint="Needed to approve. All approvers choose the same.">
      <Select
        {...control}
        required
        options={[['', 'Choose…'], ...options.map((one): [string, string] => [one, one])]}
      />
    </Field>
  );
}

export function CommentField({ value, onChange }: ControlProps): ReactNode {
  return (
    <Field label="Comment" name="comment" optional hint="The steps that follow can read it.">
      <textarea rows={3} value={value} onChange={(event) => onChange(event.target.value)} />
    </Field>
  );
}
