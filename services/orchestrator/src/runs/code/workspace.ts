import { need, type PinnedCode, Refusal, type Requirements, type RunEventOf } from '@synod/contracts';
import type { Work } from '../behaviour.ts';
import type { Code, Run } from '../state.ts';
import { pushes } from './branch.ts';

export function checkNeedsNoWorkspace(behaviours: Run['behaviours']): void {
  for (const [key, { work }] of behaviours) {
    if (!work?.runnerNeeds && !(work?.writesCode && work.role.executor)) continue;
    const doing = work.pushesCode
      ? 'opens a pull request'
      : work.runnerNeeds
        ? 'runs a command'
        : 'writes code';
    throw new Refusal(
      'workspace.required',
      `The step "${key}" ${doing}, so the run needs a workspace.`,
      'Pass workspace: {"project": NAME}. list_projects shows those that the runners have.',
    );
  }
}

/** What a start records of the workspace that it was asked for. */
export function workspaceOf(asked?: {
  project: string;
  ref?: string;
}): RunEventOf<'RunCreated'>['workspace'] {
  return asked && { project: asked.project, ref: asked.ref ?? 'HEAD', default_ref: asked.ref === undefined };
}

export function newCode({
  default_ref = false,
  ...asked
}: NonNullable<RunEventOf<'RunCreated'>['workspace']>): Code {
  const workspace = { ...asked, commit: null, branch: null, uncommitted: null };
  return {
    workspace,
    default_ref,
    submodules: [],
    change_sets: new Map(),
    made_by: new Map(),
    diffs: new Map(),
  };
}

export function codeOf(run: Run): Code {
  if (run.code) return run.code;
  throw new Refusal(
    'workspace.required',
    'The run has no workspace, and so no code.',
    'A run gets one at its start.',
  );
}

export function takePin(
  code: Code,
  { commit, branch, submodules = [], uncommitted, forge }: PinnedCode,
): void {
  code.workspace = { ...code.workspace, commit, branch: branch ?? null, uncommitted: uncommitted ?? null };
  code.submodules = submodules;
  code.forge = forge ?? code.forge;
}

/** What a runner must offer to do some work, or nothing if it is for outside agents alone. */
export function runnerNeedsOf(run: Run, { role: { executor }, runnerNeeds }: Work): Requirements['runner'] {
  const projects = run.code ? [run.code.workspace.project] : [];
  // Any step may be the one that pins the run, or that must fetch what a person has pushed.
  const forge = run.code && pushes(run) ? projects.map(need.forge) : [];
  if (runnerNeeds) return { needs: [...projects.flatMap(runnerNeeds), ...forge], only: true };
  if (!executor) return undefined;
  const { agent, model, sandbox, mcp_servers = [] } = executor;
  const needs = [
    need.executor(agent),
    ...projects.map(need.project),
    ...forge,
    ...mcp_servers.map((server) => need.mcpServer(agent, server)),
    ...(sandbox ? [need.strict(projects[0])] : []),
  ];
  return { needs, only: false, confined: sandbox && true, model };
}
