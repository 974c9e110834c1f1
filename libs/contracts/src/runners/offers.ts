import { z } from 'zod';
import { name } from '../fields.ts';
import { operation } from '../operation.ts';
import { projectProfile } from './profile.ts';
import { modelCatalogue } from './queries.ts';

const offers = {
  toolset: 'tasks',
  scope: 'team',
  service: 'orchestrator',
  roles: ['delegate'],
  readOnly: true,
} as const;

const project = projectProfile.extend({
  runners: z.array(z.string()).describe('The live runners that have it.'),
  agents: z.array(z.string()).describe('The agents that can work in it.'),
});
export type ProjectView = z.infer<typeof project>;

export const listProjects = operation({
  ...offers,
  name: 'list_projects',
  description: 'List the named workspaces that live runners offer, for the project of run_subagent.',
  input: z.strictObject({}),
  output: z.object({ projects: z.array(project) }),
});

export const getProject = operation({
  ...offers,
  name: 'get_project',
  description: "Get one project's folder, default agent and runners.",
  input: z.strictObject({ project: name.describe('A name from list_projects.') }),
  output: project.extend({ project: z.string() }),
});

export const listAgentModels = operation({
  ...offers,
  name: 'list_agent_models',
  description:
    'List the models that an agent can use, dearest first, for the model of run_subagent. price_references is a dated price table, not a list of what is available.',
  input: z.strictObject({
    agent: name.default('auto').describe("Such as claude or codex. auto is the runner's default."),
  }),
  output: modelCatalogue.extend({ agent: z.string(), agents: z.array(z.string()) }),
  refusals: ['executor.unavailable', 'runner.unavailable'],
});
