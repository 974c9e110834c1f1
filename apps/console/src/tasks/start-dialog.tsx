import type { TaskMode } from '@synod/contracts';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { PlaceFields } from '../runners/place.tsx';
import { useTeamChoice } from '../teams/choice.tsx';
import { binder, given, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';

const BLANK = { prompt: '', agent: 'auto', mode: 'read-only' as TaskMode, name: '', project: '', folder: '' };

export function StartTaskDialog({ close }: { close(): void }): ReactNode {
  const [task, setTask, forget] = useKept('new task', BLANK);
  const runners = useRead('getServerStatus', {}).data?.runners ?? [];
  const agents = new Set([...runners.flatMap(({ executors }) => executors), task.agent, 'auto']);
  const start = useAction('runSubagent', 'start the task', ({ run_id }) => {
    forget();
    if (location.pathname === '/tasks') navigate(`/tasks/${run_id}`);
  });
  const { prompt, agent, mode } = task;
  const { team, field: teamField } = useTeamChoice('delegate');
  const submit = (): unknown =>
    start.send({
      prompt,
      agent,
      mode,
      team,
      profile: mode === 'read-only' ? 'inspect' : 'implement',
      task_name: given(task.name),
      project: task.project || undefined,
      workspace: given(task.folder),
    });
  const bind = binder(task, setTask);
  return (
    <ActionDialog title="New task" verb="Start task" action={start} onClose={close} onSubmit={submit}>
      <TextField
        label="Prompt"
        name="prompt"
        hint="The agent knows only what you write here."
        required
        rows={5}
        {...bind('prompt')}
      />
      <SelectField
        label="Agent"
        name="agent"
        options={[...agents].sort().map((name) => [name, name === 'auto' ? "The runner's default" : name])}
        {...bind('agent')}
      />
      <PlaceFields place={task} argument="workspace" onChange={(place) => setTask({ ...task, ...place })} />
      <SelectField
        label="Access"
        name="mode"
        options={[
          ['read-only', 'Read only'],
          ['workspace-write', 'May change files'],
        ]}
        {...bind('mode')}
      />
      {teamField}
      <TextField label="Name" name="task_name" optional maxLength={256} {...bind('name')} />
    </ActionDialog>
  );
}
