import type { SessionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/queries.ts';
import { TeamFilter, teamColumn, useTeamFilter } from '../teams/choice.tsx';
import { shortId } from '../text/format.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import { OpenSessionDialog } from './open-dialog.tsx';

const WANTS: Partial<Record<SessionSummary['state'], string>> = {
  ASKING: 'Needs approval',
  QUESTIONING: 'Needs an answer',
};

export function nameOf({ title, subagent, session }: SessionSummary): string {
  return title ?? `${subagent} ${shortId(session)}`;
}

export function stateOf({ state, cancelling }: SessionSummary): ReactNode {
  return <Status of={state} label={cancelling ? 'Stopping' : WANTS[state]} />;
}

const columns: Column<SessionSummary>[] = [
  { heading: 'Session', width: '2fr', cell: nameOf },
  { heading: 'State', width: '150px', cell: stateOf },
  teamColumn,
  { heading: 'Last prompt', width: '3fr', minor: true, cell: ({ last_prompt }) => last_prompt },
  { heading: 'Where', width: '1.5fr', minor: true, cell: ({ project, cwd }) => project ?? cwd },
  { heading: 'Active', width: '90px', cell: ({ last_at }) => <When at={last_at} /> },
];
const hrefOf = ({ session }: SessionSummary): string => `/sessions/${session}`;

export function SessionsPage(): ReactNode {
  const list = useList('listSessions', { team: useTeamFilter() }, 'sessions');
  const empty = <Empty title="No sessions yet.">A session is a live conversation with a coding agent.</Empty>;
  return (
    <Page
      title="Sessions"
      actions={
        <>
          <TeamFilter />
          <Opener label="New session" needs="openSession" kind="primary">
            {(close) => <OpenSessionDialog close={close} />}
          </Opener>
        </>
      }
    >
      <Table label="Sessions" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
