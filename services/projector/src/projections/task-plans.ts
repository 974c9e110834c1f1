import {
  BOARD_KEY,
  type BoardEvent,
  boardStream,
  changedPlan,
  draftedPlan,
  type TaskPlanSummary,
} from '@synod/contracts';
import type { EventOrigin, Row, View } from '@synod/eventing';
import type { Projection } from '../projection.ts';
import { sortByPlace } from './board-nodes.ts';

export const taskPlansView: View<TaskPlanSummary> = {
  name: 'task_plans',
  filters: ['run_id', 'status', 'team'],
};

type PlanRows = Map<string, Omit<Row<TaskPlanSummary>, 'org'>>;

function evolve(rows: PlanRows, event: BoardEvent, { version, at_ms, actor }: EventOrigin): PlanRows {
  if (event.type === 'NodeCreated' || event.type === 'NodeChanged') return rows;
  const id = event.task_plan_id;
  if (event.type === 'PlanDrafted')
    return rows.set(id, {
      id,
      version,
      sort: sortByPlace(rows.size),
      body: draftedPlan(event, actor.principal, at_ms),
    });
  const row = rows.get(id);
  return row ? rows.set(id, { ...row, version, body: changedPlan(row.body, event, at_ms) }) : rows;
}

export const taskPlanProjection: Projection<PlanRows, BoardEvent> = {
  kind: boardStream,
  initial: () => new Map(),
  evolve,
  main: { name: 'task_plans_progress', filters: [] },
  mainRow: () => ({ sort: BOARD_KEY, body: {} }),
  children: [{ view: taskPlansView, rows: (rows) => [...rows.values()] }],
};
