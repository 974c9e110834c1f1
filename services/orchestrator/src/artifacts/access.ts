import { type ArtifactView, type Caller, hasRole } from '@synod/contracts';
import type { Lease, Run } from '../runs/state.ts';
import { namesArtifact } from '../runs/work/named-artifacts.ts';
import type { Artifact } from './artifacts.ts';

export function isMadeBy(
  run: Run,
  { agent }: Lease,
  { run_id, created_by, agent_id }: ArtifactView,
): boolean {
  return run_id === run.id && created_by === agent.principal && agent_id === agent.agent_id;
}

export function leaseMayRead(run: Run, lease: Lease, artifact: ArtifactView): boolean {
  return isMadeBy(run, lease, artifact) || namesArtifact(run, lease, artifact.artifact_id);
}

/** One principal may hold many seats, so what it made from a lease is not its own to read without one. */
export function callerMayRead(caller: Caller, { view, readers }: Artifact): boolean {
  const isOwn = view.created_by === caller.principal && view.work_item_id === undefined;
  return isOwn || readers.includes(caller.principal) || hasRole(caller, 'viewer');
}

/** As a lease is shown it. A work item's id would give its seat away. */
export function withoutAuthor(artifact: ArtifactView): ArtifactView {
  const { work_item_id: _item, agent_id: _agent, created_by: _principal, ...shown } = artifact;
  return shown;
}
