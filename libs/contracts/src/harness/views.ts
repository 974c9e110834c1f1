import { z } from 'zod';
import { time } from '../fields.ts';
import { jsonObject, jsonValue } from '../json.ts';

export const harnessSummary = z.object({
  harness_id: z.string(),
  key: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  team: z.string().optional().describe('The team that it belongs to. Without one, it is shared.'),
  archived: z.boolean(),
  latest_version: z.number().nullable().describe('The number of the newest version, draft or published.'),
  published_version: z.number().nullable().describe('The live version, which new runs start from.'),
  published_version_id: z.string().nullable(),
  created_by: z.string(),
  created_at: time,
  updated_at: time,
});
export type HarnessSummary = z.infer<typeof harnessSummary>;

export const protection = z.object({
  publishers: z
    .array(z.string())
    .nullable()
    .describe('Principals and group:NAME entries. Null means the builders who also have approver.'),
});
export type Protection = z.infer<typeof protection>;

export const versionRef = z.object({
  harness_id: z.string(),
  version_id: z.string(),
  version: z.number(),
  status: z.enum(['draft', 'published', 'retired']),
});
export type VersionRef = z.infer<typeof versionRef>;

export const versionSummary = versionRef.extend({
  live: z.boolean().describe('Whether new runs start from it.'),
  base_version: z.number().describe('The version that was live when it was begun, or 0 for none.'),
  created_by: z.string(),
  created_at: time,
  edited_by: z
    .string()
    .nullable()
    .describe('The last to edit it step by step who is not one of its publishers.'),
  published_by: z.string().nullable(),
  published_at: time.nullable(),
  retired_by: z.string().nullable(),
  retired_at: time.nullable(),
});
export type VersionSummary = z.infer<typeof versionSummary>;

export const harnessView = harnessSummary.extend({
  protection: protection.nullable().describe('Null when any builder may publish it.'),
  may_publish: z.boolean().describe('Whether the caller may publish, retire and archive it.'),
  input_schema: jsonObject
    .nullable()
    .describe("What a run's input must match: by the live version, or else the newest. Null if any will do."),
  versions: z.array(versionSummary),
});
export type HarnessView = z.infer<typeof harnessView>;

export const harnessChange = z.object({
  path: z.string().describe('Such as nodes.review.config.prompt.'),
  change: z.enum(['added', 'removed', 'changed']),
  before: jsonValue.optional(),
  after: jsonValue.optional(),
});
export type HarnessChange = z.infer<typeof harnessChange>;
