import { type ArtifactEvent, type ArtifactView, artifactStream, recordedArtifact } from '@synod/contracts';
import type { View } from '@synod/eventing';
import type { Projection } from '../projection.ts';

export const artifactsView: View<{
  run_id: string | null;
  work_item_id: string | null;
  team?: string;
  artifact: ArtifactView;
}> = {
  name: 'artifacts',
  filters: ['run_id', 'work_item_id', 'team'],
};

export const artifactProjection: Projection<ArtifactView | undefined, ArtifactEvent> = {
  kind: artifactStream,
  initial: () => undefined,
  evolve(artifact, event, { actor, at_ms }) {
    switch (event.type) {
      case 'ArtifactRecorded':
        return recordedArtifact(event, actor, at_ms);
      case 'ArtifactShared':
        return artifact && { ...artifact, team: event.team ?? artifact.team };
    }
  },
  main: artifactsView,
  mainRow(artifact) {
    if (!artifact) throw new Error('The stream does not start with ArtifactRecorded.');
    const { artifact_id, run_id, work_item_id = null, team } = artifact;
    // An id starts with its time.
    return { sort: artifact_id, body: { run_id, work_item_id, team, artifact } };
  },
};
