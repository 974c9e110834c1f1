import { checkCursor, hasRole, listSubagentRuns, TIME_SORT_FORM } from '@synod/contracts';
import { type Environment, handle, type Route } from '@synod/eventing';
import { tasksView } from '../projections/tasks.ts';
import { page } from './page.ts';
import { unknownValue } from './unknown-value.ts';

export function taskLists(env: Environment): Route[] {
  return [
    handle(listSubagentRuns, async ({ status, agent, project, limit, cursor }, { caller }) => {
      const started_by = hasRole(caller, 'admin') ? undefined : caller.principal;
      const { bodies, next_cursor } = await page(env, tasksView, {
        org: caller.org,
        where: { started_by, status, agent, project },
        descending: true,
        after: checkCursor(cursor, TIME_SORT_FORM),
        limit,
      });
      if (bodies.length > 0) return { runs: bodies, next_cursor };
      const seen = { org: caller.org, where: { started_by } };
      const warning =
        (await unknownValue(env, tasksView, seen, {
          field: 'agent',
          value: agent,
          lack: 'No task has the agent',
        })) ??
        (await unknownValue(env, tasksView, seen, {
          field: 'project',
          value: project,
          lack: 'No task has the project',
        }));
      return { runs: [], next_cursor, warning };
    }),
  ];
}
