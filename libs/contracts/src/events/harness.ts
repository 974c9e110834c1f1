import { z } from 'zod';
import { jsonObject } from '../json.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const description = { name: z.string(), description: z.string().nullable() };
const version = { version_id: z.string(), version: z.number() };
/** `by_publisher`: its editor is one whom the harness's protection trusts, or would. */
const edit = { ...version, by_publisher: z.boolean().optional() };
const edge = z.object({ from: z.string(), to: z.string(), on: z.string().optional() });

const harnessEvent = z.discriminatedUnion('type', [
  event('HarnessCreated', {
    harness_id: z.string(),
    key: z.string(),
    team: z.string().optional(),
    ...description,
  }),
  // With null, it is shared from now on.
  event('HarnessMoved', { team: z.string().nullable() }),
  event('HarnessDescribed', description),
  event('HarnessArchived', {}),
  event('HarnessRestored', {}),
  // Null stands for the builders who also have `approver`.
  event('HarnessProtected', { publishers: z.array(z.string()).nullable() }),

  event('VersionCreated', {
    ...version,
    document: jsonObject,
    source: z.string().optional(),
    // Left out, it is the version that is live at this event.
    base_version: z.number().optional(),
  }),
  // The version published last is the one that new runs start from, whatever its number.
  // Release 0.1.0 did not record `by_approver`.
  event('VersionPublished', { ...version, by_approver: z.boolean().optional() }),
  event('VersionRetired', { ...version, live: z.object(version).nullable() }),

  // Edits of a draft. A part is set whole, and null removes it.
  event('RoleSet', { ...edit, key: z.string(), role: jsonObject.nullable() }),
  event('NodeSet', { ...edit, key: z.string(), node: jsonObject.nullable() }),
  event('PolicySet', { ...edit, category: z.string(), policy: jsonObject.nullable() }),
  event('SchemaSet', { ...edit, of: z.enum(['input', 'output']), schema: jsonObject.nullable() }),
  event('SectionSet', { ...edit, section: z.enum(['concurrency', 'labels']), value: jsonObject.nullable() }),
  event('EdgeAdded', { ...edit, edge }),
  event('EdgeRemoved', { ...edit, edge }),
]);
export type HarnessEvent = z.infer<typeof harnessEvent>;

/** One stream holds a harness and all of its versions. */
export const harnessStream: StreamKind<HarnessEvent> = streamKind('harness', harnessEvent, [
  {
    // Release 0.1.0 would start such a version without the settings that it does not know.
    VersionPublished: 'new',
    HarnessProtected: 'new',
    VersionRetired: 'new',
    SectionSet: 'new',
    HarnessMoved: 'new',
  },
]);
