import type { HarnessView, Protection } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { binder, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';

const RULES = { approvers: 'Builders who can approve', named: 'Builders whom I name', anyone: 'Any builder' };
type Rule = keyof typeof RULES;

function ruleOf(protection: Protection | null): Rule {
  if (!protection) return 'anyone';
  return protection.publishers ? 'named' : 'approvers';
}

export function publishersOf(protection: Protection | null): string {
  return protection?.publishers ? protection.publishers.join(', ') || 'Nobody' : RULES[ruleOf(protection)];
}

export function ProtectionDialog({ harness, close }: { harness: HarnessView; close(): void }): ReactNode {
  const { harness_id, protection } = harness;
  const [form, setForm, forget] = useKept(`protection of ${harness_id}`, {
    rule: ruleOf(protection),
    names: protection?.publishers?.join('\n') ?? '',
  });
  const protect = useAction('protectHarness', 'change the protection', () => {
    forget();
    close();
  });
  const named = form.names.split('\n').flatMap((line) => line.trim() || []);
  const publishers = { approvers: undefined, named, anyone: ['*'] }[form.rule];
  const bind = binder(form, setForm);
  return (
    <ActionDialog
      title="Protection"
      verb="Save"
      action={protect}
      onClose={close}
      onSubmit={() => protect.send({ harness_id, publishers })}
    >
      <SelectField
        label="Who may publish"
        hint="They can also retire and archive. Other builders can save drafts, and only the live version can be started by anyone else."
        options={Object.entries(RULES)}
        {...bind('rule')}
      />
      {form.rule === 'named' && (
        <TextField
          label="Publishers"
          name="publishers"
          hint="A principal or group:NAME on each line. An admin is not one unless named."
          required
          rows={4}
          {...bind('names')}
        />
      )}
    </ActionDialog>
  );
}
