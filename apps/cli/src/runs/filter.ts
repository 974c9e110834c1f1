import type { Labels, RunFilter, RunStatus } from '@synod/contracts';

export interface FilterOptions {
  status?: RunStatus;
  harness?: string;
  team?: string;
  label?: Labels;
  search?: string;
  project?: string;
  startedBy?: string;
  after?: string;
  before?: string;
  parent?: string;
  root?: string;
  rootsOnly?: boolean;
}

export function filterOf(options: FilterOptions): RunFilter {
  return {
    status: options.status,
    harness_id: options.harness,
    team: options.team,
    labels: options.label,
    search: options.search,
    project: options.project,
    started_by: options.startedBy,
    created_after: options.after,
    created_before: options.before,
    parent_run_id: options.parent,
    root_run_id: options.root,
    roots_only: options.rootsOnly,
  };
}
