import { z } from 'zod';
import { jsonObject } from '../json.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const description = { name: z.string(), description: z.string().nullable() };
const version = { version_id: z.string(), version: z.number() };
const edge = z.object({ from: z.string(), to: z.string(), on: z.string().optional() });

const harnessEvent = z.discriminatedUnion('type', [
  event('HarnessCreated', { harness_id: z.string(), key: z.string(), ...description }),
  event('HarnessDescribed', description),
  event('HarnessArchived', {}),
  event('HarnessRestored', {}),

  event('VersionCreated', { ...version, document: jsonObject }),
  // The version published last is the one that new runs start from, whatever its number.
  event('VersionPublished', version),

  // Edits of a draft. A part is set whole, and null removes it.
  event('RoleSet', { ...version, key: z.string(), role: jsonObject.nullable() }),
  event('NodeSet', { ...version, key: z.string(), node: jsonObject.nullable() }),
  event('PolicySet', { ...version, category: z.string(), policy: jsonObject.nullable() }),
  event('SchemaSet', { ...version, of: z.enum(['input', 'output']), schema: jsonObject.nullable() }),
  event('EdgeAdded', { ...version, edge }),
  event('EdgeRemoved', { ...version, edge }),
]);
export type HarnessEvent = z.infer<typeof harnessEvent>;

/** One stream holds a harness and all of its versions. */
export const harnessStream: StreamKind<HarnessEvent> = streamKind('harness', harnessEvent);
