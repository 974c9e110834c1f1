import { leaseMayRead } from '../../artifacts/access.ts';
import { noSuchArtifact } from '../../artifacts/artifacts.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import type { Lease, Run } from '../state.ts';
import { holderOf } from './origins.ts';

/**
 * Looks up the artifacts that a call names, and resolves with the check to make once its lease is known.
 * Naming one hands it on, so a lease may name only what it can read.
 */
export async function artifactCheck(
  { artifacts }: Orchestrator,
  org: string,
  ids: string[],
): Promise<(run: Run, lease: Lease) => void> {
  const found = await Promise.all(ids.map(async (id) => ({ id, artifact: await artifacts.find(org, id) })));
  return (run, lease) => {
    for (const { id, artifact } of found) {
      if (!artifact || !leaseMayRead(holderOf(run, lease), artifact)) throw noSuchArtifact(id);
    }
  };
}
