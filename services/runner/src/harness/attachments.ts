import { getArtifact } from '@synod/contracts';
import type { Workplace } from './code.ts';
import type { WorkLease } from './lease.ts';
import type { Attachments } from './prompt.ts';

/** The rest are only named. */
const MOST_ARTIFACTS_SHOWN = 20;

/** What an outside agent would fetch with its lease. */
export async function attachmentsOf(
  lease: WorkLease,
  { checkout, failedSetup }: Workplace,
): Promise<Attachments> {
  const { artifacts: named = [], workspace } = lease.claim.context;
  const artifacts: Attachments['artifacts'] = [];
  for (const { node, artifact_id } of named.slice(0, MOST_ARTIFACTS_SHOWN)) {
    const { name, media_type, uri, text, next_cursor } = await lease.call(getArtifact, { artifact_id });
    artifacts.push({ node, name, media_type, uri, text: text ?? null, truncated: next_cursor !== null });
  }
  for (const { node, artifact_id } of named.slice(MOST_ARTIFACTS_SHOWN))
    artifacts.push({ node, artifact_id, text: null, truncated: true });
  const diff = workspace?.diff && !workspace.writable ? await checkout?.diffSoFar() : undefined;
  return { artifacts, patch: diff?.patch.toString(), failedSetup };
}
