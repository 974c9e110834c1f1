import { type TaskStatus, type TaskSummary, taskStatuses } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/queries.ts';
import { TeamFilter, teamColumn, useTeamFilter } from '../teams/choice.tsx';
import { taskName } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Filter } from '../ui/tabs.tsx';
import { Elapsed, When } from '../ui/time.tsx';
import { StartTaskDialog } from './start-dialog.tsx';

/** Agents give many tasks one name. */
function nameAndPromptOf(task: TaskSummary): ReactNode {
  return (
    <>
      {visible(taskName(task))}{' '}
      {task.task_name && <span className="muted">{visible(task.prompt_excerpt ?? '')}</span>}
    </>
  );
}

export function standingOf(task: TaskSummary): ReactNode {
  return <Status of={task.reverted_at ? 'reverted' : task.status} />;
}

export function durationOf({ started_at, ended_at }: TaskSummary): ReactNode {
  return started_at && <Elapsed from={started_at} to={ended_at} />;
}

const columns: Column<TaskSummary>[] = [
  { heading: 'Task', width: '5fr', cell: nameAndPromptOf },
  { heading: 'Status', width: '120px', cell: standingOf },
  teamColumn,
  { heading: 'Agent', width: '1fr', cell: ({ agent }) => agent },
  { heading: 'Runner', width: '1fr', cell: ({ runner }) => runner },
  { heading: 'Where', width: '2fr', minor: true, cell: ({ project, workspace }) => project ?? workspace },
  { heading: 'Started', width: '90px', cell: ({ created_at }) => <When at={created_at} /> },
  { heading: 'Duration', width: '90px', minor: true, cell: durationOf },
];
const hrefOf = ({ run_id }: TaskSummary): string => `/tasks/${run_id}`;

export function TasksPage(): ReactNode {
  const status = useAddress().param('status') as TaskStatus | undefined;
  const list = useList('listSubagentRuns', { status, team: useTeamFilter() }, 'runs');
  const empty = (
    <Empty title={status ? 'No tasks match.' : 'No tasks yet.'}>
      A task is one prompt handed to a coding agent.
    </Empty>
  );
  return (
    <Page
      title="Tasks"
      actions={
        <>
          <Filter param="status" options={taskStatuses} />
          <TeamFilter />
          <Opener label="New task" needs="runSubagent" kind="primary">
            {(close) => <StartTaskDialog close={close} />}
          </Opener>
        </>
      }
    >
      <Table label="Tasks" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
