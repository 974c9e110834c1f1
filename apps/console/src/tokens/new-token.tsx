import { heldFor, type Role, roles } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { UnknownTeams } from '../teams/choice.tsx';
import { binder, Checkboxes, type Option, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog, Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { Id } from '../ui/text.tsx';

const DAY_SEC = 86_400;
const BLANK = { name: '', teams: '', groups: '', harnesses: '', work_roles: '', days: '90' };
const COMMAS = 'Separate several with commas.';

function namesIn(text: string): string[] | undefined {
  const names = text.split(',').map((name) => name.trim());
  return names.some(Boolean) ? names.filter(Boolean) : undefined;
}

/** The secret is held only here, so it is gone once the dialog closes. */
export function NewTokenDialog({ close }: { close(): void }): ReactNode {
  const [fields, setFields] = useState(BLANK);
  const [ticked, setTicked] = useState<Role[]>([]);
  const [secret, setSecret] = useState<string>();
  const create = useAction('createToken', 'create the token', ({ token }) => setSecret(token));
  if (secret)
    return (
      <Dialog title="Token created" onClose={close}>
        <div className="stack">
          <Notice tone="waiting" title="Copy it now. It is never shown again." />
          <Id label="the token">{secret}</Id>
        </div>
      </Dialog>
    );

  const claimsWork = ticked.includes('worker') || ticked.includes('runner');
  function submit(): void {
    const teams = namesIn(fields.teams) ?? [undefined];
    const work = { harnesses: namesIn(fields.harnesses), roles: namesIn(fields.work_roles) };
    void create.send({
      name: fields.name.trim(),
      roles: teams.flatMap((team) => ticked.map((role) => heldFor(role, team))),
      groups: namesIn(fields.groups),
      work: claimsWork && (work.harnesses ?? work.roles) ? work : undefined,
      expires_in_sec: fields.days ? Number(fields.days) * DAY_SEC : undefined,
    });
  }
  const bind = binder(fields, setFields);
  return (
    <ActionDialog
      title="New token"
      verb="Create token"
      action={create}
      disabled={ticked.length === 0}
      onClose={close}
      onSubmit={submit}
    >
      <TextField label="Name" name="name" hint="The principal that it acts as." required {...bind('name')} />
      <Checkboxes label="Roles" options={roles} value={ticked} onChange={setTicked} />
      <TextField
        label="Teams"
        optional
        hint={`Without any, its roles are for the whole organisation. ${COMMAS}`}
        {...bind('teams')}
      />
      <UnknownTeams named={namesIn(fields.teams) ?? []} />
      <TextField
        label="Groups"
        optional
        hint={`Gates can name them as approvers. ${COMMAS}`}
        {...bind('groups')}
      />
      {claimsWork && (
        <>
          <TextField label="Only work of these harnesses" optional hint={COMMAS} {...bind('harnesses')} />
          <TextField
            label="Only work of these harness roles"
            optional
            hint={COMMAS}
            {...bind('work_roles')}
          />
        </>
      )}
      <SelectField
        label="Expires"
        options={[
          ...['7', '30', '90', '365'].map((days): Option => [days, `In ${days} days`]),
          ['', 'Never'],
        ]}
        {...bind('days')}
      />
    </ActionDialog>
  );
}
