import { createHash } from 'node:crypto';
import { projectTeams } from '@synod/contracts';
import { z } from 'zod';
import { configuredVariables } from '../executors/config.ts';
import { sandboxConfig } from '../sandbox/config.ts';

/** One entry under `projects` in a runner's config. */
export const projectConfig = z
  .strictObject({
    workspace: z.string().min(1).optional().describe('A folder on this machine.'),
    repo: z.string().min(1).optional().describe('A git repository, cloned when it is first needed.'),
    teams: projectTeams
      .optional()
      .describe('The only teams whose work is done in it. By default it serves all.'),
    default_executor: z.string().min(1).optional(),
    setup: z
      .array(z.string())
      .min(1)
      .optional()
      .describe('A command and its arguments, run in each checkout that a harness step gets.'),
    env: configuredVariables
      .optional()
      .describe('Variables for `setup` and commands. Agents get only their own.'),
    uncommitted: z
      .enum(['include', 'ignore'])
      .optional()
      .describe("Whether a run without a `ref` starts from the folder's uncommitted work."),
    sandbox: sandboxConfig.optional().describe("Adds to the runner's own."),
    allow_commands: z
      .boolean()
      .default(false)
      .describe("Trusts this project's builders and workers to run code on this machine."),
  })
  .refine((project) => (project.workspace === undefined) !== (project.repo === undefined), {
    error: 'A project needs either `workspace` (a folder) or `repo` (a git address), and not both.',
  });
export type ProjectConfig = z.infer<typeof projectConfig>;

/** A folder name for what is kept of a project. It holds the source, so a project that moves starts afresh. */
export function projectKey(name: string, { workspace, repo }: ProjectConfig): string {
  const digest = createHash('sha256')
    .update(`${name}\0${workspace ?? repo}`)
    .digest('hex');
  return `${name.replace(/[^\w-]/g, '_').slice(0, 64)}-${digest.slice(0, 12)}`;
}
