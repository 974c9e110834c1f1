import { isJsonObject, type JsonObject } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { useSchemaForm } from '../schema-form/schema-form.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';

function usesRunners({ roles, nodes }: JsonObject): boolean {
  const parts = [roles, nodes].flatMap((map) => Object.values(map ?? {})).filter(isJsonObject);
  return parts.some(({ executor, type }) => executor !== undefined || type === 'command');
}

export function StartDialog({ version, close }: { version: Answer<'getVersion'>; close(): void }): ReactNode {
  const start = useAction('startRun', 'start the run', ({ run_id }) => {
    input.forget();
    navigate(`/runs/${run_id}`);
  });
  const input = useSchemaForm(version.document.input_schema, 'Input', `start ${version.version_id}`);
  const [title, setTitle] = useState('');
  const [code, setCode] = useState({ project: '', ref: '' });
  const workspace = code.project ? { project: code.project, ref: code.ref || undefined } : undefined;
  const submit = (): unknown =>
    start.send({
      version_id: version.version_id,
      input: input.read(),
      title: title || undefined,
      workspace,
    });
  return (
    <ActionDialog
      title={`Start ${version.key} v${version.version}`}
      verb="Start"
      action={start}
      onClose={close}
      onSubmit={submit}
    >
      {input.controls}
      {usesRunners(version.document) && (
        <>
          <Field
            label="Project"
            optional
            hint="From the runners' configs. A step that changes code or runs a command needs one."
          >
            <input onChange={(event) => setCode({ ...code, project: event.target.value.trim() })} />
          </Field>
          <Field
            label="Branch, tag or commit"
            optional
            hint="Without one, synod dev starts from the project's folder as it is, and other runners from HEAD."
          >
            <input onChange={(event) => setCode({ ...code, ref: event.target.value.trim() })} />
          </Field>
        </>
      )}
      <Field label="Title of the run" optional>
        <input maxLength={1000} onChange={(event) => setTitle(event.target.value)} />
      </Field>
    </ActionDialog>
  );
}
