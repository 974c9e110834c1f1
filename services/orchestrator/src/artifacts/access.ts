import { type ArtifactView, type Caller, hasRole, reaches, reachWith } from '@synod/contracts';
import type { Holder } from '../origins.ts';
import type { Artifact } from './artifacts.ts';

export function isMadeBy(holder: Holder, { run_id, created_by, agent_id }: ArtifactView): boolean {
  return (
    run_id === holder.run_id && created_by === holder.agent.principal && agent_id === holder.agent.agent_id
  );
}

/**
 * An id cannot be guessed, so one that stands anywhere in a context was put there by someone who had it. But having
 * an id gives no right to another team's artifact. One without a team is its maker's to bring into a team's run.
 */
export function leaseMayRead(holder: Holder, artifact: ArtifactView): boolean {
  if (isMadeBy(holder, artifact)) return true;
  const { team, created_by, artifact_id } = artifact;
  const isAtHome = team === holder.team || (team === undefined && created_by === holder.started_by);
  return isAtHome && holder.isShown(artifact_id);
}

/** One principal may hold many seats, so what it made from a lease is not its own to read without one. */
export function callerMayRead(caller: Caller, { view, readers }: Artifact): boolean {
  const isOwn = view.created_by === caller.principal && view.work_item_id === undefined;
  const isMember = view.team === undefined || reaches(reachWith(caller, ['worker', 'delegate']), view.team);
  return hasRole(caller, 'viewer', view.team) || (isMember && (isOwn || readers.includes(caller.principal)));
}

/** As a lease is shown it. A work item's id would give its seat away. */
export function withoutAuthor(artifact: ArtifactView): ArtifactView {
  const { work_item_id: _item, agent_id: _agent, created_by: _principal, ...shown } = artifact;
  return shown;
}
