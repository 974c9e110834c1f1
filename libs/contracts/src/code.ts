import { z } from 'zod';
import { id, name } from './fields.ts';
import { forgeRepository, pushedBranch } from './pushes.ts';
import { taskFindings } from './tasks/fields.ts';

export const gitId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'must be 40 or 64 hex digits');

export const MOST_PATHS = 1000;
export const paths = z.array(z.string().max(4096)).max(MOST_PATHS);

export const workspaceRequest = z.strictObject({
  project: name.describe("A project in the runners' configs."),
  ref: name
    .regex(/^[^-\s]\S*$/, 'must be a branch, a tag or a commit')
    .optional()
    .describe(
      "The branch, tag or commit to start from. Without it, the runner of synod dev takes the project's folder as it is, with its uncommitted work, and any other runner takes HEAD.",
    ),
});

/** The edits and untracked files that were in the project's folder when a run was pinned. */
const uncommittedWork = z.object({
  included: z.boolean().describe('Whether the run starts from them.'),
  files: paths.describe('The first 1000.'),
  artifact_id: id.nullable().describe('If they are included, a binary git patch on the commit.'),
});
export type UncommittedWork = z.infer<typeof uncommittedWork>;

/** What the first runner settles for the whole run. */
export const pinnedCode = z.object({
  commit: gitId,
  branch: z.string().max(4096).optional().describe('The branch that the ref stood for.'),
  submodules: paths.optional().describe('Those that are checked out. Patches treat them as folders.'),
  uncommitted: uncommittedWork.optional(),
  forge: forgeRepository.optional().describe('Where the project is, if the run uses a forge.'),
});
export type PinnedCode = z.infer<typeof pinnedCode>;

/** What each of a run's change sets has become on a new base. */
export const carriedChanges = z.array(
  z.strictObject({
    change_set: id,
    artifact_id: id.nullable().describe('The same changes on the new base; null if that has them already.'),
    tree: gitId,
  }),
);
export type CarriedChanges = z.infer<typeof carriedChanges>;

/** What a move has taken in of the branch that the run had pushed to. */
export const followedBranch = z.strictObject({
  head: gitId,
  merge: z
    .strictObject({
      artifact_id: id.nullable().describe('What the branch adds to the new base; null for nothing.'),
      tree: gitId,
      clashes: paths,
    })
    .optional()
    .describe('Unless the head is itself the new base: the merge of the two.'),
});
export type FollowedBranch = z.infer<typeof followedBranch>;

export const runWorkspace = z.object({
  project: z.string(),
  ref: z.string(),
  commit: z.string().nullable().describe('Null until the first runner has pinned the ref.'),
  branch: z.string().nullable().describe('The branch that the ref stood for, if it was one.'),
  uncommitted: uncommittedWork.nullable().describe('Null until the ref is pinned.'),
});
export type RunWorkspace = z.infer<typeof runWorkspace>;

/** One attempt's changes. Its id is that of the artifact which holds them as a binary git patch. */
export const changeSet = z.object({
  artifact_id: z.string(),
  node: z.string(),
  parents: z.array(z.string()).describe('The change sets that it applies to, merged in this order.'),
  tree: z.string().nullable().describe('The git tree that applying it gives, if a runner made it.'),
});
export type ChangeSetView = z.infer<typeof changeSet>;

/** What a runner says of the code as its attempt leaves it. */
export const diffReport = z.strictObject({
  artifact_id: id.describe('The whole diff from where the run started.'),
  tree: gitId,
  changed_files: paths.describe('The first 1000.'),
  diff_summary: taskFindings.shape.diff_summary,
});

/** The whole diff from where the run started: the pinned commit, with the uncommitted work that it includes. */
export const codeDiff = z.object({
  ...diffReport.shape,
  sha256: z.string(),
  patch: z.string().describe('Its text, or the start of it. The artifact has the exact bytes.'),
  truncated: z.boolean(),
});
export type CodeDiff = z.infer<typeof codeDiff>;

export const workspaceContext = runWorkspace.extend({
  default_ref: z.boolean().describe('Whether the run was started without a ref.'),
  submodules: z.array(z.string()).describe('Those that are checked out. Patches treat them as folders.'),
  change_sets: z.array(changeSet).describe('To apply after any uncommitted work, each after its parents.'),
  diff: codeDiff
    .partial({ patch: true, truncated: true })
    .nullable()
    .describe('Only a review gets its text.'),
  writable: z.boolean().describe('Whether work.complete takes a change_set.'),
  carry_to: z
    .string()
    .optional()
    .describe('For a join: the ref that the change sets are to be carried onto.'),
  pushes: z.boolean().optional().describe('True if the harness opens a pull request.'),
  pushed: pushedBranch.optional().describe("The pull request's branch."),
  clashes: z
    .array(z.string())
    .optional()
    .describe("The pull request's base was merged in, and these files clashed. Leave no conflict markers."),
});
export type WorkspaceContext = z.infer<typeof workspaceContext>;

export const workspaceFailureCode = z.enum([
  'workspace.conflict',
  'workspace.setup_failed',
  'workspace.unavailable',
  'connection.forbidden',
  'connection.missing',
  'secret.missing',
  'forge.not_found',
  'forge.refused',
  'forge.unauthorized',
  'pull_request.branch_taken',
  'pull_request.protected_path',
]);
export type WorkspaceFailureCode = z.infer<typeof workspaceFailureCode>;
