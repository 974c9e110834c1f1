import type { ReactNode } from 'react';
import { useRead } from '../api/queries.ts';
import { SelectField, TextField } from '../ui/controls.tsx';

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
        <SelectField
          label="Project"
          name="project"
          optional
          value={project}
          options={[['', 'None'], ...offered]}
          onChange={(chosen) => onChange({ project: chosen, folder })}
        />
      )}
      <TextField
        label="Folder"
        name={argument}
        optional={!!project}
        hint={project ? 'Within the project.' : 'An absolute path that a runner allows.'}
        required={!project}
        value={folder}
        onChange={(text) => onChange({ project, folder: text })}
      />
    </>
  );
}
