import { z } from 'zod';
import { connectionKey } from './connections.ts';
import { isRepositoryName } from './forges.ts';

export const repositoryName = z.string().refine(isRepositoryName, 'must be OWNER/NAME');

/** Where a project is on a forge. */
export const forgeRepository = z.object({ connection: connectionKey, repository: repositoryName });
export type ForgeRepository = z.infer<typeof forgeRepository>;

/** By git's rules for a branch. It is safe in a refspec, and is never read as an option or a full ref. */
export function isBranchName(text: string): boolean {
  const forbidden = /[\p{Cc}\p{Cs} ~^:?*[\\]|\.\.|@\{|^-|\.$|^refs\/|^(@|HEAD)$/u;
  const isPart = (part: string): boolean => part !== '' && !part.startsWith('.') && !part.endsWith('.lock');
  return text.length <= 240 && !forbidden.test(text) && text.split('/').every(isPart);
}

/** The branch that a run has pushed to. */
export const pushedBranch = z.object({
  name: z.string(),
  base: z.string().nullable().describe('Null for the default branch.'),
  head: z.string().describe('Its newest commit, as last seen.'),
  commit: z.string().describe("The newest of its commits whose changes are all in the run's code."),
  change_sets: z.array(z.string()).describe('Those that it has already.'),
});
export type PushedBranch = z.infer<typeof pushedBranch>;

/** What a runner is to do for a `pull_request` step. */
export const pushOrder = z.object({
  branch: z.string(),
  base: pushedBranch.shape.base,
  message: z.string(),
  allow_paths: z.array(z.string()),
  approved: z.boolean().describe('Whether a gate has approved this very code.'),
});
export type PushOrder = z.infer<typeof pushOrder>;

export type PushResult = {
  /** Null if the run has changed nothing, and so has no branch. */
  head_sha: string | null;
  /** Whether the head has changes that the run's code lacks, since somebody else has pushed too. */
  is_ahead: boolean;
};
