import { z } from 'zod';
import { forTeam, id, idempotencyKey, longText, name, nextCursor, onlyTeam, paging } from '../fields.ts';
import { builds, DOCUMENT_FORM, documentText, harnessId, reads, versionId } from '../harness/arguments.ts';
import { harnessProblem, harnessValidation, worstCase } from '../harness/problem.ts';
import { harnessChange, harnessSummary, harnessView, versionRef, versionSummary } from '../harness/views.ts';
import { jsonObject } from '../json.ts';
import { operation } from '../operation.ts';

export * from '../harness/draft-operations.ts';
export * from '../harness/views.ts';

const warnings = z.array(harnessProblem);
const liveNumber = z.number().int().min(0).optional();
const digest = z.string().describe('Changes whenever the version is edited. harness.publish takes it.');

export const applyHarness = operation({
  ...builds,
  name: 'harness.apply',
  audit: { details: ['version_id', 'status'] },
  description:
    "Create or update a harness, a workflow for agents, from a whole document, and publish it so that council.start_run can start it. The document's key says which harness. An unchanged document makes no new version. If the harness is protected, save a draft for a person to publish.",
  input: z.strictObject({
    document: documentText.describe(DOCUMENT_FORM),
    publish: z.boolean().default(true).describe('False keeps it as a draft, which may be incomplete.'),
    base_version: liveNumber.describe(
      "The live version's number when you began to edit, or 0 for a new key. If another is live by now, the call is refused, so that nobody's changes are undone.",
    ),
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
    'List every error and warning of a harness, and the most that a run can cost, without changing anything. Give either version_id or document.',
  input: z.strictObject({
    version_id: versionId.optional(),
    document: documentText.optional().describe('YAML or JSON text, as for harness.apply.'),
  }),
  output: harnessValidation.extend({
    worst_case: worstCase
      .optional()
      .describe('For a valid harness: the most that one run can use, with its children.'),
  }),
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
    team: forTeam,
    idempotency_key: idempotencyKey,
  }),
  narrowedBy: ['team'],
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
  audit: { details: ['digest'] },
  description:
    'Check a draft version and freeze it. New runs of the harness then start from it; runs under way keep their own version. Publishing it again is harmless.',
  input: z.strictObject({
    version_id: versionId,
    base_version: liveNumber.describe(
      'The number of the live version that this one replaces, or 0 for none. By default the one that was live when the draft was begun. If another is live, the call is refused.',
    ),
    digest: id
      .optional()
      .describe(
        'From harness.get_version, to publish exactly what you read. A gated or protected draft needs it once someone without the right to publish has edited it.',
      ),
  }),
  narrowedBy: ['digest'],
  output: versionRef.extend({ warnings }),
  refusals: ['harness.invalid'],
});

export const retireVersion = operation({
  ...builds,
  name: 'harness.retire_version',
  description:
    'Make a published version unstartable, for good. Retiring the live one makes the one published before it live. Runs under way go on.',
  input: z.strictObject({
    version_id: versionId,
    base_version: liveNumber.describe(
      'The version that you take to be live. If another is, the call is refused.',
    ),
  }),
  output: versionRef.extend({
    published_version: z.number().nullable().describe('The version that is live now, if any is left.'),
  }),
  refusals: ['version.not_published'],
});

/** A slip here would match nobody, and so lock everybody out. Commas within are fine, as in a directory's names. */
const publisher = name.refine(
  (text) => !/^(group:)?([\s,]|$)|[\s,]$/.test(text),
  'must be one principal or group:NAME, with no blank or comma around the name',
);

export const protectHarness = operation({
  ...builds,
  roles: ['admin'],
  name: 'harness.protect',
  audit: { details: ['publishers'] },
  description:
    'Say which builders may publish, retire and archive a harness, and start its older versions. Other builders can still save drafts.',
  input: z.strictObject({
    harness_id: harnessId,
    publishers: z
      .array(publisher)
      .max(1000)
      .optional()
      .describe(
        'Principals and group:NAME entries, or * to lift the protection. Left out: the builders who also have approver.',
      ),
  }),
  narrowedBy: ['publishers'],
  output: harnessView,
});

export const getHarness = operation({
  ...reads,
  name: 'harness.get',
  description: "Read a harness, the schema of its runs' input, and the list of its versions, oldest first.",
  input: z.strictObject({ harness_id: harnessId }),
  output: harnessView,
});

const oneVersion = {
  version_id: versionId.optional(),
  harness_id: id.optional().describe("A harness's id or key, for its live version, or else its newest."),
};

export const getVersion = operation({
  ...reads,
  name: 'harness.get_version',
  description: 'Read one version of a harness with its roles, nodes, edges, schemas and policies.',
  input: z.strictObject(oneVersion),
  output: versionSummary.extend({ key: z.string(), document: jsonObject, digest }),
});

export const exportHarness = operation({
  ...reads,
  name: 'harness.export',
  description:
    'Get a version of a harness as text that harness.apply takes, with its comments, and as a Mermaid diagram.',
  input: z.strictObject({
    ...oneVersion,
    format: z.enum(['yaml', 'json']).optional().describe('By default as it was written, or else YAML.'),
  }),
  output: versionRef.extend({ document: z.string(), mermaid: z.string(), digest }),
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
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ harnesses: z.array(harnessSummary), next_cursor: nextCursor }),
});

export const archiveHarness = operation({
  ...builds,
  name: 'harness.archive',
  description:
    'Put a harness away: it can still be read, but not changed or started. Runs under way go on. harness.restore undoes it.',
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
