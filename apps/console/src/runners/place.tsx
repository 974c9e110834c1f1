import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';
import { Field, Select } from '../ui/form.tsx';

/** Where an agent is to work. Without a project, the folder is absolute. */
export interface Place {
  project: string;
  folder: string;
}

export function PlaceFields({
  place: { project, folder },
  argument,
  onChange,
}: {
  place: Place;
  /** The name of the folder among the operation's arguments. */
  argument: string;
  onChange(place: Place): void;
}): ReactNode {
  // One that is only on a forge has no folder to work in.
  const projects = (useRead('listProjects', {}).data?.projects ?? []).flatMap(
    ({ name, connection, workspace, repo }) => (connection && !workspace && !repo ? [] : name),
  );
  const offered = [...new Set([...projects, project])].filter(Boolean);
  return (
    <>
      {offered.length > 0 && (
        <Field label="Project" name="project" optional>
          <Select
            value={project}
            options={[['', 'None'], ...offered.map((name): [string, string] => [name, name])]}
            onChange={(chosen) => onChange({ project: chosen, folder })}
          />
        </Field>
      )}
      <Field
        label="Folder"
        name={argument}
        optional={!!project}
        hint={project ? 'Within the project.' : 'An absolute path that a runner allows.'}
      >
        <input
          required={!project}
          value={folder}
          onChange={(event) => onChange({ project, folder: event.target.value })}
        />
      </Field>
    </>
  );
}
