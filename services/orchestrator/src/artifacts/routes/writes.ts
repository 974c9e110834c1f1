import {
  type ArtifactView,
  type Call,
  type Input,
  keyOf,
  pendingAudit,
  putArtifact,
  recordUpload,
  UNLEASED_UPLOADERS,
} from '@synod/contracts';
import { authorOf, handle, handleMethod, idempotencyOf, isErased, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { hasLease } from '../../origins.ts';
import { withoutAuthor } from '../access.ts';
import type { NewArtifact } from '../artifacts.ts';
import { contentOf } from '../content.ts';

export function writeRoutes(orchestrator: Orchestrator): Route[] {
  const { artifacts } = orchestrator;

  async function put(
    input: Input<typeof putArtifact>,
    call: Call,
    keep: (artifact: NewArtifact) => Promise<ArtifactView>,
  ): Promise<ArtifactView> {
    const { key, caller } = call;
    const { name, media_type } = input;
    const idempotency = idempotencyOf(call, input);
    // A repeat gets its answer even when its lease has ended since.
    let view = (await artifacts.repository.firstAnswer(caller.org, idempotency)) as ArtifactView | undefined;
    if (!view) {
      const origin = await orchestrator.origins.of(call, input, UNLEASED_UPLOADERS);
      view = await keep({
        ...authorOf(call),
        org: caller.org,
        key,
        idempotency,
        name,
        media_type,
        ...origin,
      });
      if (origin.run_id !== null) await followRun(orchestrator, caller.org, origin.run_id, view);
    }
    return hasLease(input) ? withoutAuthor(view) : view;
  }

  return [
    handle(putArtifact, (input, call) => {
      const content = contentOf(input);
      return put(input, call, (artifact) =>
        typeof content === 'object' && 'uri' in content
          ? artifacts.record(artifact, content)
          : artifacts.store(artifact, content),
      );
    }),

    handleMethod(recordUpload, ({ call, input, content }) =>
      // The digest stands for the bytes, to an idempotency key and to an approval.
      put({ ...input, ...content }, { ...call, audit: pendingAudit(putArtifact, input) }, (artifact) =>
        artifacts.record(artifact, content),
      ),
    ),
  ];
}

/** A run that was erased while its artifact was being stored has not taken it along. */
async function followRun(
  { origins, artifacts, eraser }: Orchestrator,
  org: string,
  runId: string,
  { artifact_id }: ArtifactView,
): Promise<void> {
  try {
    await origins.checkRun(org, runId);
  } catch (error) {
    if (!isErased(error)) throw error;
    const stream = artifacts.repository.streamOf(org, keyOf(artifact_id) as string);
    await eraser.begin(stream, false);
    await eraser.finish(stream);
    throw error;
  }
}
