import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { PlaceFields } from '../runners/place.tsx';
import { useTeamChoice } from '../teams/choice.tsx';
import { given, SelectField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
import { Notice, Problem } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

const BLANK = { subagent: '', project: '', folder: '' };

export function OpenSessionDialog({ close }: { close(): void }): ReactNode {
  const [wanted, setWanted, forget] = useKept('new session', BLANK);
  const { data: offers, error } = useRead('listSubagents', {});
  const names = offers?.subagents.map(({ name }) => name) ?? [];
  const subagent = names.find((name) => name === wanted.subagent) ?? names[0] ?? '';
  const open = useAction('openSession', 'open the session', ({ session }) => {
    forget();
    if (location.pathname === '/sessions') navigate(`/sessions/${session}`);
  });
  const { team, field: teamField } = useTeamChoice('delegate');
  const submit = (): unknown =>
    open.send({
      subagent,
      team,
      project: wanted.project || undefined,
      cwd: given(wanted.folder),
    });
  return (
    <ActionDialog title="New session" verb="Open session" action={open} onClose={close} onSubmit={submit}>
      <Problem error={error} />
      {offers && names.length === 0 && (
        <Notice tone="waiting" title="No runner has an agent for sessions.">
          <Text>{offers.unavailable.map(({ name, problem }) => `${name}: ${problem}`).join('\n')}</Text>
        </Notice>
      )}
      <SelectField
        label="Agent"
        name="subagent"
        required
        value={subagent}
        options={names}
        onChange={(chosen) => setWanted({ ...wanted, subagent: chosen })}
      />
      <PlaceFields place={wanted} argument="cwd" onChange={(place) => setWanted({ ...wanted, ...place })} />
      {teamField}
    </ActionDialog>
  );
}
