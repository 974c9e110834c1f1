import { checkCursor, listSubagentRuns, ownedFilters, TIME_SORT_FORM } from '@synod/contracts';
import { type Environment, handle, type Route } from '@synod/eventing';
import { tasksView } from '../projections/tasks.ts';
import { page } from './page.ts';
import { unknownValue } from './unknown-value.ts';

export function taskLists(env: Environment): Route[] {
  return [
    handle(listSubagentRuns, async ({ status, agent, project, team, limit, cursor }, call) => {
      const { org } = call.caller;
      const [where, ...orElse] = ownedFilters(call, team).map((owned) => ({
        ...owned,
        status,
        agent,
        project,
      }));
      const query = { org, where, descending: true, after: checkCursor(cursor, TIME_SORT_FORM), limit };
      const { bodies, next_cursor } = await page(env, tasksView, query, ...orElse);
      if (bodies.length > 0) return { runs: bodies, next_cursor };
      const seen = { org, where: ownedFilters(call)[0] };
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
