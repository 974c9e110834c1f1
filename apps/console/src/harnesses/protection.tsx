import type { HarnessView, Protection } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';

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
  return (
    <ActionDialog
      title="Protection"
      verb="Save"
      action={protect}
      onClose={close}
      onSubmit={() => protect.send({ harness_id, publishers })}
    >
      <Field
        label="Who may publish"
        hint="They can also retire and archive. Other builders can save drafts, and only the live version can be started by anyone else."
      >
        <Select
          value={form.rule}
          options={Object.entries(RULES)}
          onChange={(rule) => setForm({ ...form, rule: rule as Rule })}
        />
      </Field>
      {form.rule === 'named' && (
        <Field
          label="Publishers"
          name="publishers"
          hint="A principal or group:NAME on each line. An admin is not one unless named."
        >
          <textarea
            required
            rows={4}
            value={form.names}
            onChange={({ target }) => setForm({ ...form, names: target.value })}
          />
        </Field>
      )}
    </ActionDialog>
  );
}
