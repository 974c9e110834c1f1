import { buffer } from 'node:stream/consumers';
import {
  type ArtifactView,
  type Call,
  type completeWork,
  getPatch,
  type Input,
  limits,
  pinCommit,
  reachOf,
} from '@synod/contracts';
import { handle, type Route } from '@synod/eventing';
import { isMadeBy } from '../../artifacts/access.ts';
import { noSuchArtifact } from '../../artifacts/artifacts.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { branchContextOf } from '../code/branch.ts';
import { type HandedCode, pin } from '../code/hand-in.ts';
import { lineageOf } from '../code/heads.ts';
import { latestDiff, patchWarning } from '../code/views.ts';
import { codeOf } from '../code/workspace.ts';
import { runTarget } from '../engine/runs.ts';
import type { Lease, Run } from '../state.ts';
import { credentialRoute } from './credentials.ts';
import { fromLease } from './from-lease.ts';
import { holderOf } from './origins.ts';

/** What an event keeps of a diff, for gates and reviewers. A list of approvals shows a subject this large whole. */
const PREVIEW_BYTES = 48 * 1024;

export function codeRoutes(orchestrator: Orchestrator): Route[] {
  const { runs, heartbeats } = orchestrator;
  return [
    handle(pinCommit, async (input, call) => {
      const { lease_token: _token, ...proposal } = input;
      const patches: ArtifactView[] = [];
      for (const part of [proposal.uncommitted, proposal.followed?.merge, ...(proposal.carried ?? [])]) {
        if (part?.artifact_id) patches.push(await findPatch(orchestrator, call.caller.org, part.artifact_id));
      }
      const { lease, answer } = await fromLease(orchestrator, call, input, {
        decide(run, lease) {
          for (const patch of patches) checkMadeBy(run, lease, patch);
          return pin(run, proposal);
        },
        answer(run, { item }) {
          const code = codeOf(run);
          const { workspace, submodules } = code;
          const change_sets = lineageOf(code, item.step.heads);
          const { pushed, clashes } = branchContextOf(run, code);
          return {
            ...workspace,
            commit: workspace.commit ?? input.commit,
            submodules,
            change_sets,
            pushed,
            clashes,
          };
        },
      });
      await heartbeats.renew(call.caller.org, lease);
      return answer;
    }),

    credentialRoute(orchestrator),

    handle(getPatch, async ({ run_id }, call) => {
      const { org } = call.caller;
      const { diff, ...facts } = await runs.read(runTarget(reachOf(call), run_id), (run) => {
        const code = codeOf(run);
        const { commit, uncommitted } = code.workspace;
        return { commit, uncommitted, warning: patchWarning(run), ...latestDiff(run, code) };
      });
      if (!diff) return { ...facts, patch: '', truncated: false, artifact_id: null, changed_files: [] };
      const { artifact_id, changed_files } = diff;
      const text = await textOf(orchestrator, org, artifact_id, limits.request_bytes.max);
      return { ...facts, ...text, artifact_id, changed_files };
    }),
  ];
}

async function textOf(
  { artifacts }: Orchestrator,
  org: string,
  id: string,
  maxBytes: number,
): Promise<{ patch: string; truncated: boolean }> {
  const size = (await artifacts.find(org, id))?.size ?? 0;
  const end = Math.min(size, maxBytes);
  const bytes = end > 0 ? await buffer(await artifacts.open(org, id, { start: 0, end })) : '';
  return { patch: bytes.toString(), truncated: size > maxBytes };
}

async function findPatch(
  { artifacts }: Orchestrator,
  org: string,
  id: string,
): Promise<ArtifactView & { sha256: string }> {
  const artifact = await artifacts.find(org, id);
  if (!artifact?.sha256) throw noSuchArtifact(id);
  return { ...artifact, sha256: artifact.sha256 };
}

function checkMadeBy(run: Run, lease: Lease, artifact: ArtifactView | undefined): void {
  if (artifact && !isMadeBy(holderOf(run, lease), artifact)) throw noSuchArtifact(artifact.artifact_id);
}

/** Looks up the code that a completion names. Once its lease is known, the result refuses what the holder did not make. */
export async function handedCode(
  orchestrator: Orchestrator,
  { caller: { org } }: Call,
  { change_set, diff }: Input<typeof completeWork>,
): Promise<(run: Run, lease: Lease) => HandedCode> {
  const patch = change_set === undefined ? undefined : await findPatch(orchestrator, org, change_set);
  const whole = diff && (await findPatch(orchestrator, org, diff.artifact_id));
  const text = whole && (await textOf(orchestrator, org, whole.artifact_id, PREVIEW_BYTES));
  return (run, lease) => {
    for (const artifact of [patch, whole]) checkMadeBy(run, lease, artifact);
    return { change_set, diff: diff && whole && text && { ...diff, sha256: whole.sha256, ...text } };
  };
}
