import { createHash } from 'node:crypto';
import {
  connectionKey,
  isProjectPattern,
  isRepositoryName,
  projectTeams,
  repositoryName,
} from '@synod/contracts';
import { z } from 'zod';
import { configuredVariables } from '../process/index.ts';
import { sandboxConfig } from '../sandbox/config.ts';

/** One entry under `projects` in a runner's config. */
export const projectConfig = z
  .strictObject({
    workspace: z.string().min(1).optional().describe('A folder on this machine.'),
    repo: z.string().min(1).optional().describe('A git repository, cloned when it is first needed.'),
    connection: connectionKey
      .optional()
      .describe('The forge that it is fetched from, or that its pull requests go to.'),
    repository: repositoryName
      .optional()
      .describe("OWNER/NAME on that forge. By default, the project's name."),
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
  .refine(({ workspace, repo, connection }) => (workspace ? !repo : Boolean(repo ?? connection)), {
    error:
      'A project needs either `workspace` (a folder) or `repo` (a git address), and not both. With neither, it needs `connection` (a forge).',
  });
export type ProjectConfig = z.infer<typeof projectConfig>;

export function isOnlyOnForge({ workspace, repo }: ProjectConfig): boolean {
  return workspace === undefined && repo === undefined;
}

/** What is wrong between an entry and its name, if anything. */
export function misnaming(name: string, project: ProjectConfig): string | undefined {
  const { connection, repository } = project;
  if (isProjectPattern(name)) {
    if (!isOnlyOnForge(project) || repository !== undefined)
      return 'a pattern stands for many repositories, so it takes `connection`, and no `workspace`, `repo` or `repository`';
    const isWellFormed = ['x', 'x/x'].some((part) => isRepositoryName(name.replaceAll('*', part)));
    return isWellFormed ? undefined : 'a pattern must match OWNER/NAME, as "acme/*" does';
  }
  if (connection === undefined) return repository && '`repository` needs `connection`';
  if (!isRepositoryName(name))
    return repository ? undefined : '`connection` needs `repository`, as OWNER/NAME';
  const isSame = (repository ?? name).toLowerCase() === name.toLowerCase();
  return isSame ? undefined : 'a project that is named OWNER/NAME is that repository, so remove `repository`';
}

const identityPart = z
  .string()
  .regex(/^[^<>\p{Cc}]{1,200}$/u, 'expected up to 200 printable characters, without < or >');

/** `commits` in a runner's config: whose the commits of pull requests are. */
export const commitsConfig = z.strictObject({
  name: identityPart,
  email: identityPart,
  signing_key: z.string().min(1).optional().describe('The file of a private SSH key without a passphrase.'),
});
export type CommitsConfig = z.infer<typeof commitsConfig>;

/** A folder name for what is kept of a project. It holds the source, so a project that moves starts afresh. */
export function projectKey(name: string, { workspace, repo }: ProjectConfig): string {
  const digest = createHash('sha256')
    .update(`${name}\0${workspace ?? repo}`)
    .digest('hex');
  return `${name.replace(/[^\w-]/g, '_').slice(0, 64)}-${digest.slice(0, 12)}`;
}
