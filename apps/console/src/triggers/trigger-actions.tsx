import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import type { Answer } from '../api/operations.ts';
import { ActionButton } from '../ui/action.tsx';
import { TextField } from '../ui/controls.tsx';
import { ActionDialog, Confirm, Opener } from '../ui/dialog.tsx';

type Trigger = Answer<'getTrigger'>;

export function TriggerActions({ trigger }: { trigger: Trigger }): ReactNode {
  const { firings, harness_key, url, next_at, put_by, put_at, ...written } = trigger;
  const { key, enabled } = written;
  const put = useAction('putTrigger', `${enabled ? 'disable' : 'enable'} the trigger`);
  const remove = useAction('deleteTrigger', 'delete the trigger', () => navigate('/triggers'));
  return (
    <>
      <Opener label="Fire now" needs="fireTrigger">
        {(close) => <FireDialog trigger={trigger} close={close} />}
      </Opener>
      <ActionButton
        key={String(enabled)}
        action={put}
        onClick={() => put.send({ ...written, enabled: !enabled })}
      >
        {enabled ? 'Disable' : 'Enable'}
      </ActionButton>
      <Confirm
        label="Delete"
        title="Delete this trigger?"
        verb="Delete trigger"
        action={remove}
        onConfirm={() => remove.send({ key })}
      >
        <p>Its firings go with it. The runs that it started go on.</p>
      </Confirm>
    </>
  );
}

function FireDialog({ trigger: { key, webhook }, close }: { trigger: Trigger; close(): void }): ReactNode {
  const [event, setEvent] = useKept(`event of ${key}`, '{\n  "headers": {},\n  "body": {}\n}');
  const fire = useAction('fireTrigger', 'fire the trigger', close);
  // The server reads JSON text where it expects an object, and keeps its long integers exact.
  const args = webhook ? { key, event: event as never } : { key };
  return (
    <ActionDialog
      title="Fire this trigger"
      verb="Fire"
      action={fire}
      onClose={close}
      onSubmit={() => fire.send(args)}
    >
      <p>It does what it would for a real {webhook ? 'delivery' : 'time'}, also while it is disabled.</p>
      {webhook && (
        <TextField
          label="Event"
          name="event"
          hint="JSON. The filter and the other expressions see it."
          required
          rows={8}
          spellCheck={false}
          value={event}
          onChange={setEvent}
        />
      )}
    </ActionDialog>
  );
}
