import type { ApprovalView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Field, Select } from '../ui/form.tsx';

export function approversOf({ approvers }: ApprovalView): string {
  return approvers.join(', ') || 'Any approver';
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
