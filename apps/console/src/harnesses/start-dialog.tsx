import { isJsonObject, type JsonObject, type VersionSummary } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { useSchemaForm } from '../schema-form/schema-form.tsx';
import { useTeamChoice } from '../teams/choice.tsx';
import { binder, given, TextField } from '../ui/controls.tsx';
import { ActionDialog, Dialog } from '../ui/dialog.tsx';
import { Notice, Problem } from '../ui/states.tsx';

function usesRunners({ roles, nodes }: JsonObject): boolean {
  const parts = [roles, nodes].flatMap((map) => Object.values(map ?? {})).filter(isJsonObject);
  return parts.some(
    ({ executor, type }) => executor !== undefined || type === 'command' || type === 'pull_request',
  );
}

const NO_DETAILS = { title: '', project: '', ref: '' };

interface Props {
  /** The page's version, which follows the live one. */
  version: VersionSummary;
  close(): void;
}

/** It starts the version that it was opened on, until its person chooses a newer one. */
export function StartDialog({ version, close }: Props): ReactNode {
  const [version_id, choose] = useState(version.version_id);
  const { data, error } = useRead('getVersion', { version_id }, { keepPrevious: true });
  if (!data)
    return (
      error && (
        <Dialog title="Start a run" onClose={close}>
          <Problem error={error} />
        </Dialog>
      )
    );
  const use = (
    <button type="button" className="button" onClick={() => choose(version.version_id)}>
      Use v{version.version}
    </button>
  );
  return (
    <StartForm version={data} close={close}>
      {version.version_id !== version_id && (
        <Notice tone="waiting" title={`v${version.version} is now the live version.`} action={use} />
      )}
    </StartForm>
  );
}

interface FormProps {
  version: Answer<'getVersion'>;
  close(): void;
  children: ReactNode;
}

/** What is typed is kept by harness, so it carries over to another version. */
function StartForm({ version, close, children }: FormProps): ReactNode {
  const input = useSchemaForm(version.document.input_schema, 'Input', `start input ${version.key}`);
  const [details, setDetails, forgetDetails] = useKept(`start details ${version.key}`, NO_DETAILS);
  const start = useAction('startRun', 'start the run', ({ run_id }) => {
    input.forget();
    forgetDetails();
    navigate(`/runs/${run_id}`);
  });
  const hasCode = usesRunners(version.document);
  const [project, ref] = [details.project.trim(), given(details.ref)];
  const { team, field: teamField } = useTeamChoice('operator');
  const isShared = version.document.team === undefined;
  const submit = (): unknown =>
    start.send({
      version_id: version.version_id,
      input: input.read(),
      team: isShared ? team : undefined,
      title: details.title || undefined,
      workspace: hasCode && project ? { project, ref } : undefined,
    });
  const bind = binder(details, setDetails);
  return (
    <ActionDialog
      title={`Start ${version.key} v${version.version}`}
      verb="Start"
      action={start}
      onClose={close}
      onSubmit={submit}
    >
      {children}
      {input.controls}
      {hasCode && (
        <>
          <TextField
            label="Project"
            optional
            hint="From the runners' configs, or a repository that a pattern there matches. A step that changes code or runs a command needs one."
            maxLength={1000}
            {...bind('project')}
          />
          <TextField
            label="Branch, tag or commit"
            optional
            hint="Without one, synod dev starts from the project's folder as it is, and other runners from HEAD."
            maxLength={1000}
            {...bind('ref')}
          />
        </>
      )}
      {isShared && teamField}
      <TextField label="Title of the run" optional maxLength={1000} {...bind('title')} />
    </ActionDialog>
  );
}
