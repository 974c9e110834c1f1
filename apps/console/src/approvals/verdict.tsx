import type { ApprovalView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { type Bound, SelectField, TextField } from '../ui/controls.tsx';

export function approversOf({ approvers }: ApprovalView): string {
  return approvers.join(', ') || 'Any approver';
}

export function OptionField({ options, ...control }: Bound<string> & { options: string[] }): ReactNode {
  return (
    <SelectField
      label="Option"
      name="option"
      hint="Needed to approve. All approvers choose the same."
      {...control}
      required
      options={[['', 'Choose…'], ...options]}
    />
  );
}

export function CommentField(bound: Bound<string>): ReactNode {
  return (
    <TextField
      label="Comment"
      name="comment"
      optional
      hint="The steps that follow can read it."
      rows={3}
      {...bound}
    />
  );
}
