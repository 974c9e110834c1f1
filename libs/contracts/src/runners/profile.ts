import { z } from 'zod';
import { name, teamKey } from '../fields.ts';
import { subagentProfile } from '../sessions/fields.ts';

const path = z.string().max(4096);

/** How a runner confines what it starts, from the least to the most. */
export const sandboxModes = ['off', 'basic', 'strict'] as const;
export const sandboxMode = z.enum(sandboxModes);
export type SandboxMode = z.infer<typeof sandboxMode>;

/** It stands in tools' names and in agents' settings. */
export const mcpServerName = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,31}$/, 'must be 1 to 32 letters, digits, "_" or "-", a letter first');

export const projectTeams = z.array(teamKey).min(1).max(1000);

export const projectProfile = z.object({
  name,
  workspace: path.nullable(),
  repo: path.nullable(),
  connection: name.optional().describe('The forge that its pull requests go to.'),
  default_executor: name.nullable(),
  allow_commands: z.boolean(),
  teams: projectTeams.optional().describe('The only teams that it serves. Left out, it serves all.'),
  sandbox: sandboxMode
    .default('off')
    .describe("The runner's mode, or the project's own if that is stricter."),
});

/** What a runner has. It holds no secret. */
export const runnerProfile = z.object({
  /** The same after a restart with the same config, so that threads and change sets are found again. */
  runner_id: name,
  name,
  version: name,
  slots: z.number().int().min(1),
  capabilities: z.array(name).max(200),
  executors: z.array(name).max(200),
  /** Configured or built in, but not usable, each with the cause and the fix. */
  missing_executors: z.array(z.object({ name, problem: z.string().max(2000) })).max(200),
  mcp_servers: z
    .array(z.object({ executor: name, server: mcpServerName }))
    .max(200)
    .default([]),
  subagents: z.array(subagentProfile).max(200).default([]),
  default_executor: name.nullable(),
  projects: z.array(projectProfile).max(200),
  allowed_workspaces: z.array(path).max(200),
  sandbox: sandboxMode.default('off').describe('How it confines agents and commands.'),
  sandbox_problem: z
    .string()
    .max(2000)
    .nullable()
    .default(null)
    .describe('Why its machine cannot confine, with the cures. It then takes no work.'),
  contained: z.boolean().default(false).describe('Whether it has a container to itself.'),
  lease_sec: z.number().min(1).max(3600),
});
export type RunnerProfile = z.infer<typeof runnerProfile>;

/** The words in which a job says what it needs, and a runner what it offers. */
export const need = {
  runner: (runnerId: string): string => `runner:${runnerId}`,
  executor: (executor: string): string => `executor:${executor}`,
  project: (project: string): string => `project:${project}`,
  /** Sessions take no slot, so a runner claims them apart from its other jobs, with this offer alone. */
  sessions: (runnerId: string): string => `sessions:${runnerId}`,
  commands: (project: string): string => `commands:${project}`,
  /** The project names its repository on a forge. */
  forge: (project: string): string => `forge:${project}`,
  /** A project may be stricter than its runner. Without one, it is about the runner itself. */
  strict: (project: string = ''): string => `strict:${project}`,
  mcpServer: (executor: string, server: string): string => `mcp_server:${executor}/${server}`,
};

export function offersOf(runner: RunnerProfile): string[] {
  if (runner.sandbox_problem) return [need.runner(runner.runner_id)];
  return [
    need.runner(runner.runner_id),
    ...runner.executors.map(need.executor),
    // A profile that release 0.1.0 stored has none.
    ...(runner.mcp_servers ?? []).map(({ executor, server }) => need.mcpServer(executor, server)),
    ...runner.projects.map((project) => need.project(project.name)),
    ...runner.projects.filter((project) => project.allow_commands).map(({ name }) => need.commands(name)),
    ...runner.projects.filter((project) => project.connection).map(({ name }) => need.forge(name)),
    ...(runner.sandbox === 'strict' ? [need.strict()] : []),
    ...runner.projects.filter(({ sandbox }) => sandbox === 'strict').map(({ name }) => need.strict(name)),
  ];
}

/** What a runner's claims say of its projects' teams. Those that serve all are named too, since they override a pattern. */
export function projectTeamsOf({ projects }: RunnerProfile): Record<string, string[] | null> | undefined {
  if (!projects.some(({ teams }) => teams)) return undefined;
  return Object.fromEntries(projects.map(({ name, teams = null }) => [name, teams]));
}
