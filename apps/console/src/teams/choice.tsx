import { hasRole, type Role, teamsWith, warningAboutTeams } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useCaller } from '../api/caller.tsx';
import { useRead } from '../api/queries.ts';
import { useAddress } from '../ui/address.ts';
import { SelectField } from '../ui/controls.tsx';
import { Notice } from '../ui/states.tsx';
import type { Column } from '../ui/table.tsx';
import { Filter } from '../ui/tabs.tsx';

export function useTeamKeys(): string[] {
  return useRead('listTeams', { limit: 1000 }).data?.teams.map(({ key }) => key) ?? [];
}

/** Goes beside a field into which teams' keys are typed. */
export function UnknownTeams({ named }: { named: string[] }): ReactNode {
  const warning = warningAboutTeams(
    named.map((key) => key.trim().toLowerCase()).filter(Boolean),
    useTeamKeys(),
  );
  return warning && <Notice tone="waiting" title={warning} />;
}

/** The team that the address filters by. */
export function useTeamFilter(): string | undefined {
  return useAddress().param('team');
}

/** An organisation without teams is shown nothing of them. */
export function TeamFilter(): ReactNode {
  const [keys, chosen] = [useTeamKeys(), useTeamFilter()];
  return (keys.length > 0 || chosen) && <Filter param="team" options={keys} label={String} />;
}

export const teamColumn: Column<{ team?: string }> = {
  heading: 'Team',
  width: '1fr',
  minor: true,
  neededBy: ({ team }) => team,
  cell: ({ team }) => team,
};

/** Asks which team something new is for, if the person has a choice. Someone with several must make it. */
export function useTeamChoice(role: Role): { team: string | undefined; field: ReactNode } {
  const caller = useCaller() ?? { roles: [] };
  const [all, filtered] = [useTeamKeys(), useTeamFilter()];
  const own = teamsWith(caller, [role]);
  const keys = hasRole(caller, role) ? all : own;
  const [chosen = own.length === 1 ? own[0] : filtered, choose] = useState<string>();
  const team = keys.find((key) => key === chosen);
  const hasChoice = keys.length > (own.length === 0 ? 0 : 1);
  const field = hasChoice && (
    <SelectField
      label="Team"
      name="team"
      optional={own.length === 0}
      required={own.length > 0}
      value={team ?? ''}
      options={[['', own.length > 0 ? '' : 'No team'], ...keys]}
      onChange={choose}
    />
  );
  return { team, field };
}
