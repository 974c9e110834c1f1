import { z } from 'zod';
import { id, idempotencyKey, longText, name, nextCursor, paging } from '../fields.ts';
import { builds, DOCUMENT_FORM, documentText, harnessId, reads, versionId } from '../harness/arguments.ts';
import { harnessProblem, harnessValidation } from '../harness/problem.ts';
import { harnessChange, harnessSummary, versionRef, versionSummary } from '../harness/views.ts';
import { jsonObject } from '../json.ts';
import { operation } from '../operation.ts';

export * from '../harness/draft-operations.ts';
export * from '../harness/views.ts';

const warnings = z.array(harnessProblem);

export const applyHarness = operation({
  ...builds,
  name: 'harness.apply',
  description:
    "Create or update a harness, a workflow for agents, from a whole document, and publish it so that council.start_run can start it. The document's key says which harness. An unchanged document makes no new version.",
  input: z.strictObject({
    document: documentText.describe(DOCUMENT_FORM),
    publish: z.boolean().default(true).describe('False keeps it as a draft, which may be incomplete.'),
    idempotency_key: idempotencyKey,
  }),
  output: versionRef.extend({
    key: z.string(),
    changed: z.boolean().describe('Whether this call made or published a version.'),
    errors: z.array(harnessProblem).describe('What a draft still lacks. Empty when published.'),
    warnings,
  }),
  refusals: ['harness.invalid', 'idempotency.conflict'],
});

export const checkHarness = operation({
  ...reads,
  name: 'harness.validate',
  description:
    'List every error and warning of a harness, without changing anything. Give either version_id or document.',
  input: z.strictObject({
    version_id: versionId.optional(),
    document: documentText.optional().describe('YAML or JSON text, as for harness.apply.'),
  }),
  output: harnessValidation,
});

export const createHarness = operation({
  ...builds,
  name: 'harness.create',
  description:
    'Create an empty harness, a workflow for agents, to build step by step; harness.create_version comes next. To send a whole workflow at once, use harness.apply instead.',
  input: z.strictObject({
    name: name.describe('A label for people.'),
    key: name
      .optional()
      .describe('A permanent name of letters, digits, "_" and "-". By default it is made from name.'),
    description: longText.optional().describe('What it is for.'),
    idempotency_key: idempotencyKey,
  }),
  output: z.object({ harness_id: z.string(), key: z.string() }),
  refusals: ['harness.invalid', 'idempotency.conflict'],
});

export const createVersion = operation({
  ...builds,
  name: 'harness.create_version',
  description:
    'Open a new draft version of a harness. Fill it with harness.add_role, harness.add_workflow_node and harness.add_edge, then call harness.publish.',
  input: z.strictObject({
    harness_id: harnessId,
    from_version_id: id.optional().describe('A version to copy. Without it the draft is empty.'),
    idempotency_key: idempotencyKey,
  }),
  output: versionRef,
  refusals: ['idempotency.conflict'],
});

export const publishVersion = operation({
  ...builds,
  name: 'harness.publish',
  description:
    'Check a draft version and freeze it. New runs of the harness then start from it; runs under way keep their own version. Publishing it again is harmless.',
  input: z.strictObject({ version_id: versionId }),
  output: versionRef.extend({ warnings }),
  refusals: ['harness.invalid'],
});

export const getHarness = operation({
  ...reads,
  name: 'harness.get',
  description: 'Read a harness and the list of its versions, oldest first.',
  input: z.strictObject({ harness_id: harnessId }),
  output: harnessSummary.extend({ versions: z.array(versionSummary) }),
});

const oneVersion = {
  version_id: versionId.optional(),
  harness_id: id
    .optional()
    .describe("A harness's id or key, for its latest published version, or else its newest draft."),
};

export const getVersion = operation({
  ...reads,
  name: 'harness.get_version',
  description: 'Read one version of a harness with its roles, nodes, edges, schemas and policies.',
  input: z.strictObject(oneVersion),
  output: versionSummary.extend({ key: z.string(), document: jsonObject }),
});

export const exportHarness = operation({
  ...reads,
  name: 'harness.export',
  description: 'Get a version of a harness as text that harness.apply takes, and as a Mermaid diagram.',
  input: z.strictObject({
    ...oneVersion,
    format: z.enum(['yaml', 'json']).default('yaml').describe("The document's format."),
  }),
  output: versionRef.extend({ document: z.string(), mermaid: z.string() }),
});

export const diffVersions = operation({
  ...reads,
  name: 'harness.diff',
  description: 'List what differs between two versions. The order of keys and of edges does not count.',
  input: z.strictObject({
    from_version_id: id.describe('The older version.'),
    to_version_id: id.describe('The newer version.'),
  }),
  output: z.object({
    changed: z.boolean(),
    changes: z.array(harnessChange),
    diff: z.string().describe('The same changes as lines that start with - or +.'),
  }),
});

export const listHarnesses = operation({
  ...reads,
  service: 'projector',
  name: 'harness.list',
  description: 'List harnesses. The list may lag a moment behind harness.get.',
  input: z.strictObject({
    include_archived: z.boolean().default(false).describe('List archived harnesses too.'),
    ...paging,
  }),
  output: z.object({ harnesses: z.array(harnessSummary), next_cursor: nextCursor }),
});

export const archiveHarness = operation({
  ...builds,
  name: 'harness.archive',
  description:
    'Retire a harness: it can still be read, but not changed or started. Runs under way go on. harness.restore undoes it.',
  input: z.strictObject({ harness_id: harnessId }),
  output: harnessSummary,
});

export const restoreHarness = operation({
  ...builds,
  name: 'harness.restore',
  description: 'Bring an archived harness back, so that it can be changed and started again.',
  input: z.strictObject({ harness_id: harnessId }),
  output: harnessSummary,
});
