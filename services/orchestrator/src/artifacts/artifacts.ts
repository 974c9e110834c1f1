import type { Readable } from 'node:stream';
import {
  type Actor,
  type ArtifactEvent,
  type ArtifactView,
  artifactIdOf,
  artifactStream,
  keyOf,
  limitExceeded,
  limits,
  notFound,
  type Refusal,
  recordedArtifact,
  type StoredContent,
} from '@synod/contracts';
import {
  type Aggregate,
  type Author,
  type Environment,
  fromStore,
  type Idempotency,
  Repository,
  sha256,
} from '@synod/eventing';

export interface Artifact {
  view: ArtifactView;
  /** The principals that may read it without the role viewer. */
  readers: string[];
}

export interface NewArtifact extends Author {
  org: string;
  /** 24 hex digits. A key always stands for the same content, and recording it again changes nothing. */
  key: string;
  idempotency?: Idempotency;
  name: string;
  media_type?: string;
  run_id?: string | null;
  team?: string;
  work_item_id?: string;
  readers?: string[];
}

export interface ArtifactLink {
  form: 'uri';
  uri: string;
}

export const artifactAggregate: Aggregate<Artifact | undefined, ArtifactEvent> = {
  kind: artifactStream,
  initial: () => undefined,
  evolve(artifact, event, { actor, at_ms }) {
    if (event.type === 'ArtifactRecorded')
      return { view: recordedArtifact(event, actor, at_ms), readers: [] };
    const { team = artifact?.view.team } = event;
    return (
      artifact && {
        ...artifact,
        view: { ...artifact.view, team },
        readers: [...artifact.readers, ...event.readers],
      }
    );
  },
};

/** It is also the answer for an artifact that the caller may not see, so that it learns nothing. */
export function noSuchArtifact(id: string): Refusal {
  const hint = 'Check the id. A lease can read only what it made in its run and what its context names.';
  return notFound('artifact', id, hint);
}

/** Keeps artifacts. It checks nobody's right to them: that is for its callers. */
export class Artifacts {
  readonly repository: Repository<Artifact | undefined, ArtifactEvent>;

  constructor(private readonly env: Environment) {
    this.repository = new Repository(env, artifactAggregate);
  }

  /** Stores content and records it. A string is read back as text, and bytes as base64. */
  async store(artifact: NewArtifact, content: string | Uint8Array): Promise<ArtifactView> {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    if (bytes.length > limits.artifact_bytes.max) throw limitExceeded('artifact_bytes', 'The artifact');
    const blob = { org: artifact.org, id: artifactIdOf(artifact.key) };
    await fromStore(this.env.log, this.env.blobs.put(blob, bytes));
    const form = typeof content === 'string' ? 'text' : 'base64';
    const view = await this.record(artifact, { form, size: bytes.length, sha256: sha256(bytes) });
    // A call with the same idempotency key came first.
    if (view.artifact_id !== blob.id) await fromStore(this.env.log, this.env.blobs.remove(blob));
    return view;
  }

  /** Records a link, or content that is in the blob store already. */
  record(artifact: NewArtifact, content: StoredContent | ArtifactLink): Promise<ArtifactView> {
    const {
      org,
      key,
      actor,
      traceparent,
      operation,
      audit,
      idempotency,
      name,
      run_id = null,
      work_item_id,
      readers,
    } = artifact;
    const media_type =
      artifact.media_type ?? (content.form === 'text' ? 'text/plain' : 'application/octet-stream');
    const facts = {
      name,
      media_type,
      size: null,
      sha256: null,
      uri: null,
      ...content,
      run_id,
      team: artifact.team,
    };
    const events: ArtifactEvent[] = [
      {
        type: 'ArtifactRecorded',
        artifact_id: artifactIdOf(key),
        ...facts,
        ...(work_item_id && { work_item_id }),
      },
      ...sharing([], readers ?? []),
    ];
    return this.repository.execute({
      ...{ org, key, actor, traceparent, operation, audit, idempotency, isNew: true },
      decide: (existing) => (existing ? [] : events),
      answer: (recorded) => (recorded as Artifact).view,
    });
  }

  /** Lets these principals read an artifact, such as a delegate the log of its task. Repeating it is harmless. */
  async share(org: string, id: string, readers: string[], actor: Actor, team?: string): Promise<void> {
    const key = artifactKeyOf(id);
    if (key === undefined) throw noSuchArtifact(id);
    await this.repository.execute({
      org,
      key,
      actor,
      decide(artifact) {
        if (!artifact) throw noSuchArtifact(id);
        return sharing(artifact.readers, readers, artifact.view.team ?? team);
      },
      answer: () => undefined,
    });
  }

  async load(org: string, id: string): Promise<Artifact | undefined> {
    const key = artifactKeyOf(id);
    return key === undefined ? undefined : this.repository.read(org, key, (artifact) => artifact);
  }

  /** Its metadata, which names its author. */
  async find(org: string, id: string): Promise<ArtifactView | undefined> {
    return (await this.load(org, id))?.view;
  }

  /** The bytes from `start` up to `end`, or all. It refuses with `not_found`, also for a link. */
  async open(org: string, id: string, range?: { start: number; end: number }): Promise<Readable> {
    const content =
      artifactKeyOf(id) && (await fromStore(this.env.log, this.env.blobs.open({ org, id }, range)));
    if (!content) throw noSuchArtifact(id);
    return content;
  }
}

export function artifactKeyOf(id: string): string | undefined {
  const key = keyOf(id);
  return key !== undefined && artifactIdOf(key) === id ? key : undefined;
}

function sharing(present: string[], wanted: string[], team?: string): ArtifactEvent[] {
  const readers = [...new Set(wanted)].filter((reader) => !present.includes(reader));
  return readers.length > 0 ? [{ type: 'ArtifactShared', readers, team }] : [];
}
