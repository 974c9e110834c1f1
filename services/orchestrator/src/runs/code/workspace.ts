import {
  need,
  type PinnedCode,
  Refusal,
  type Requirements,
  type RunEvent,
  type RunEventOf,
} from '@synod/contracts';
import type { Harness, HarnessNode } from '@synod/harness';
import { findWork } from '../nodes/agent.ts';
import { isCouncilNode } from '../nodes/council/state.ts';
import type { Run } from '../state.ts';
import type { Code } from './state.ts';

/** A council only talks, whatever its role's executor may do elsewhere. */
export function mayWrite(node: HarnessNode): boolean {
  if (node.type === 'command') return node.mode === 'workspace-write';
  const work = findWork(node);
  return work !== undefined && !isCouncilNode(node) && work.role.executor?.mode !== 'read-only';
}

export function checkNeedsNoWorkspace({ nodes }: Harness): void {
  const needy = [...nodes.values()].find(
    (node) => node.type === 'command' || (mayWrite(node) && findWork(node)?.role.executor),
  );
  if (!needy) return;
  throw new Refusal(
    'workspace.required',
    `The step "${needy.key}" ${needy.type === 'command' ? 'runs a command' : 'writes code'}, so the run needs a workspace.`,
    'Pass workspace: {"project": NAME}. list_projects shows those that the runners have.',
  );
}

export function newCode({
  default_ref = false,
  ...asked
}: NonNullable<RunEventOf<'RunCreated'>['workspace']>): Code {
  const workspace = { ...asked, commit: null, branch: null, uncommitted: null };
  return { workspace, default_ref, submodules: [], change_sets: new Map(), diffs: new Map() };
}

export function codeOf(run: Run): Code {
  if (run.code) return run.code;
  throw new Refusal(
    'workspace.required',
    'The run has no workspace, and so no code.',
    'A run gets one at its start.',
  );
}

export function pin(run: Run, proposal: PinnedCode): RunEvent[] {
  return codeOf(run).workspace.commit === null ? [{ type: 'CommitPinned', ...proposal }] : [];
}

export function takePin(code: Code, { commit, branch, submodules = [], uncommitted }: PinnedCode): void {
  code.workspace = { ...code.workspace, commit, branch: branch ?? null, uncommitted: uncommitted ?? null };
  code.submodules = submodules;
}

/** What a runner must offer to work on a node, or nothing if the work is for outside agents alone. */
export function runnerNeedsOf(run: Run, node: HarnessNode): Requirements['runner'] {
  const projects = run.code ? [run.code.workspace.project] : [];
  if (node.type === 'command') return { needs: projects.map(need.commands), only: true };
  const executor = findWork(node)?.role.executor;
  return (
    executor && {
      needs: [need.executor(executor.agent), ...projects.map(need.project)],
      only: false,
      model: executor.model,
    }
  );
}
