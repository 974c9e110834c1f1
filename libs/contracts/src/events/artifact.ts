import { z } from 'zod';
import type { Actor } from '../identity.ts';
import { type ArtifactView, artifactForm } from '../operations/artifacts.ts';
import { isoTime } from '../time.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const artifactEvent = z.discriminatedUnion('type', [
  event('ArtifactRecorded', {
    artifact_id: z.string(),
    name: z.string(),
    media_type: z.string(),
    form: artifactForm,
    size: z.number().nullable(),
    sha256: z.string().nullable(),
    uri: z.string().nullable(),
    run_id: z.string().nullable(),
    work_item_id: z.string().optional(),
    team: z.string().optional(),
  }),
  // These principals may read it without the role viewer. A task's artifact joins the task's team here.
  event('ArtifactShared', { readers: z.array(z.string()), team: z.string().optional() }),
]);
export type ArtifactEvent = z.infer<typeof artifactEvent>;
export type ArtifactRecorded = Extract<ArtifactEvent, { type: 'ArtifactRecorded' }>;

/** One stream an artifact. Its bytes are stored first, as the blob that has the artifact's id. */
export const artifactStream: StreamKind<ArtifactEvent> = streamKind('artifact', artifactEvent);

export function artifactIdOf(key: string): string {
  return `artifact_${key}`;
}

export function recordedArtifact(recorded: ArtifactRecorded, actor: Actor, atMs: number): ArtifactView {
  const { type: _type, ...fields } = recorded;
  const agent = actor.agent_id === undefined ? {} : { agent_id: actor.agent_id };
  return { ...fields, ...agent, created_by: actor.principal, created_at: isoTime(atMs) };
}
