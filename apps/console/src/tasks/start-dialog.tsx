import type { TaskMode } from '@synod/contracts';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { PlaceFields } from '../runners/place.tsx';
import { useTeamChoice } from '../teams/choice.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';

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
      task_name: task.name.trim() || undefined,
      project: task.project || undefined,
      workspace: task.folder.trim() || undefined,
    });
  return (
    <ActionDialog title="New task" verb="Start task" action={start} onClose={close} onSubmit={submit}>
      <Field label="Prompt" name="prompt" hint="The agent knows only what you write here.">
        <textarea
          required
          rows={5}
          value={prompt}
          onChange={(event) => setTask({ ...task, prompt: event.target.value })}
        />
      </Field>
      <Field label="Agent" name="agent">
        <Select
          value={agent}
          options={[...agents].sort().map((name) => [name, name === 'auto' ? "The runner's default" : name])}
          onChange={(chosen) => setTask({ ...task, agent: chosen })}
        />
      </Field>
      <PlaceFields place={task} argument="workspace" onChange={(place) => setTask({ ...task, ...place })} />
      <Field label="Access" name="mode">
        <Select
          value={mode}
          options={[
            ['read-only', 'Read only'],
            ['workspace-write', 'May change files'],
          ]}
          onChange={(chosen) => setTask({ ...task, mode: chosen as TaskMode })}
        />
      </Field>
      {teamField}
      <Field label="Name" name="task_name" optional>
        <input
          maxLength={256}
          value={task.name}
          onChange={(event) => setTask({ ...task, name: event.target.value })}
        />
      </Field>
    </ActionDialog>
  );
}
