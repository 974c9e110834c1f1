import { z } from 'zod';
import { time } from '../fields.ts';
import { jsonValue } from '../json.ts';

export const harnessSummary = z.object({
  harness_id: z.string(),
  key: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  archived: z.boolean(),
  latest_version: z.number().nullable().describe('The number of the newest version, draft or published.'),
  published_version: z.number().nullable().describe('The version published last, which new runs start from.'),
  published_version_id: z.string().nullable(),
  created_by: z.string(),
  created_at: time,
  updated_at: time,
});
export type HarnessSummary = z.infer<typeof harnessSummary>;

export const versionRef = z.object({
  harness_id: z.string(),
  version_id: z.string(),
  version: z.number(),
  status: z.enum(['draft', 'published']),
});
export type VersionRef = z.infer<typeof versionRef>;

export const versionSummary = versionRef.extend({
  created_by: z.string(),
  created_at: time,
  published_at: time.nullable(),
});
export type VersionSummary = z.infer<typeof versionSummary>;

export const harnessChange = z.object({
  path: z.string().describe('Such as nodes.review.config.prompt.'),
  change: z.enum(['added', 'removed', 'changed']),
  before: jsonValue.optional(),
  after: jsonValue.optional(),
});
export type HarnessChange = z.infer<typeof harnessChange>;
