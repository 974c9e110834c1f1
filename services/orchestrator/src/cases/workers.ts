import {
  type Claimer,
  type CodeDiff,
  checkPayload,
  isExcluded,
  type JsonObject,
  type RunEvent,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import type { StubOf } from '@synod/harness';
import { reportUsage } from '../runs/budget/usage.ts';
import { checkCode, type HandedCode, pin } from '../runs/code/hand-in.ts';
import { diffOf } from '../runs/code/heads.ts';
import { leaseOf } from '../runs/lookup.ts';
import type { Code, Lease, Step, WorkItem } from '../runs/state.ts';
import { failAttempt } from '../runs/work/attempts.ts';
import { isOffered, takeItem } from '../runs/work/claim.ts';
import { completeItem } from '../runs/work/completion.ts';
import { needsOf } from '../runs/work/items.ts';
import { isTimedOut } from '../runs/work/lease-token.ts';
import { isAbsent, takeTurn } from './seats.ts';
import { asStubbed, type PlayedRun, type Stage } from './stage.ts';

export const DEFAULT_BRANCH = 'main';
const GIT_ID_DIGITS = 40;
const LEASE_SEC = 60;

type WorkStub = StubOf<'agent_task'>;

/** The first of a role's agents that may take the item, so that seat n of every round is the same agent. */
function claimerOf(item: WorkItem): Claimer {
  const needs = needsOf(item);
  for (let number = 1; ; number++) {
    const name = `${needs.role}-${number}`;
    const agent = { principal: name, agent_id: needs.runner ? `${name}/${needs.role}/1` : name };
    if (!isExcluded(agent, needs))
      return { ...agent, capabilities: [], runner: needs.runner && { name, offers: [] } };
  }
}

/** Claims a work item, and answers it as its stub says. Its lease is kept alive for as long as that takes. */
export function work(played: PlayedRun, item: WorkItem): void {
  const { run, stage } = played;
  if (!isOffered(item, stage.nowMs)) return;
  // A join and a push are a runner's own work, which no stub describes.
  const isRoutine = item === item.step.join || item.step.node.type === 'pull_request';
  const stub = isRoutine ? undefined : played.stubFor<'agent_task'>(item.step, item.index);
  const claimer = claimerOf(item);
  played.commit(takeItem(run, item, { claimer, lease_sec: LEASE_SEC }, stage.newKey(), stage.nowMs), claimer);
  if (item.status !== 'leased') return;
  const lease = leaseOf(item);
  if (run.code && lease.runner) played.commit(pinned(played, run.code));

  if (!stub) {
    const { output, ...code } = item === item.step.join ? joined(played, item.step) : pushed(item.step);
    played.commit(completeItem(run, lease, { output, ...code }, stage.nowMs));
  } else if (stub.expire) played.commit(reportUsage(lease, stub.usage));
  else stage.after(stub.after_sec, () => answer(played, lease, stub));
}

function answer(played: PlayedRun, lease: Lease, stub: WorkStub): void {
  const { run, stage } = played;
  if (lease.ended || isTimedOut(lease, stage.nowMs)) return;
  const { step } = lease.item;
  const { usage, retryable = false, code } = stub;
  const error = isAbsent(lease, stub) ? 'The seat stayed empty.' : stub.fail;
  if (error !== undefined) {
    const failed = failAttempt(run, lease, { error, retryable, code }, stage.nowMs);
    played.commit([...reportUsage(lease, usage), ...failed], lease.agent);
    return;
  }
  const output = takeTurn(played, lease, stub) ?? outputOf(step, stub);
  // What a seat says may pass a limit of the run, which then ends.
  if (lease.ended) return;
  const handed = changed(played, lease, stub);
  asStubbed(step, [...stub.path, 'changed_files'], () => checkCode(run, lease, handed));
  const completed = asStubbed(step, [...stub.path, 'output'], () => {
    checkPayload(output, 'The output');
    return completeItem(run, lease, { output, usage, ...handed }, stage.nowMs);
  });
  played.commit(completed, lease.agent);
}

function outputOf({ node }: Step, stub: WorkStub): JsonObject {
  if (node.type !== 'command') return stub.output ?? {};
  const {
    passed,
    exit_code = passed === false ? 1 : 0,
    output_tail = '',
  } = (stub as StubOf<'command'>).output ?? {};
  return { exit_code, passed: exit_code === 0, output_tail };
}

/** A runner's first act: it settles the commit that the run starts from, or carries the run's code to another. */
function pinned({ run, stage }: PlayedRun, code: Code): RunEvent[] {
  const { workspace, branch, carry_to } = code;
  if (workspace.commit !== null && carry_to === undefined) return [];
  const tree = stage.newKey(GIT_ID_DIGITS);
  return pin(run, {
    commit: tree,
    branch: carry_to ?? (workspace.ref === 'HEAD' ? DEFAULT_BRANCH : workspace.ref),
    forge: { connection: 'forge', repository: workspace.project },
    carried: [...code.change_sets.keys()].map((change_set) => ({
      change_set,
      artifact_id: branch?.change_sets.includes(change_set) ? null : newArtifactId(stage),
      tree,
    })),
    followed: branch && {
      head: branch.head,
      merge: { artifact_id: newArtifactId(stage), tree, clashes: [] },
    },
  });
}

function newArtifactId(stage: Stage): string {
  return `artifact_${stage.newKey()}`;
}

/** The whole diff of a step's code and some more files. It names them, and has no text. */
function diffWith({ run: { code }, stage }: PlayedRun, { heads }: Step, more: string[]): CodeDiff {
  const earlier = [heads, ...heads.map((head) => [head])].flatMap(
    (some) => (code && diffOf(code, some)?.changed_files) ?? [],
  );
  const changed_files = [...new Set([...earlier, ...more])].sort();
  return {
    artifact_id: newArtifactId(stage),
    tree: stage.newKey(GIT_ID_DIGITS),
    changed_files,
    diff_summary: { files: changed_files.length, additions: 0, deletions: 0, lines_counted: false },
    sha256: sha256(''),
    patch: '',
    truncated: false,
  };
}

/** Unless its stub says otherwise, work that may write to the run's code changes one file, and a review none. */
function changed(played: PlayedRun, { item, runner }: Lease, stub: WorkStub): HandedCode {
  const { step, work } = item;
  const writes = played.run.code && work.writesCode && !work.judges;
  const files = stub.changed_files ?? (writes ? [`${step.node.key}.txt`] : []);
  if (files.length === 0) return {};
  return {
    change_set: newArtifactId(played.stage),
    diff: runner ? diffWith(played, step, files) : undefined,
  };
}

function joined(played: PlayedRun, step: Step): { output: JsonObject } & HandedCode {
  return { output: {}, diff: step.heads.length > 0 ? diffWith(played, step, []) : undefined };
}

/** The same code gives the same commit, so a push with nothing new leaves the pull request unchanged. */
function pushed({ heads }: Step): { output: JsonObject } {
  return { output: { head_sha: sha256(heads.toSorted().join()).slice(0, GIT_ID_DIGITS), is_ahead: false } };
}
