import {
  type BranchStanding,
  callCheckBranch,
  callPutPullRequest,
  type ForgeRepository,
  type FoundPullRequest,
  isBranchName,
  need,
  type PushOrder,
  type PushResult,
  type RunBranch,
  type RunEvent,
  withoutMiddle,
} from '@synod/contracts';
import { compileSchema, ExpressionError, type NodeOf, type Scope, type Template } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { takePush } from '../code/branch.ts';
import { isSameCode } from '../code/heads.ts';
import { codeOf } from '../code/workspace.ts';
import { accountOf } from '../pull-request/account.ts';
import type { Run, Step } from '../state.ts';
import { callViewOf, callWaits, followCall, requestCall } from '../steps/calls.ts';
import { completeStep, failStep, refOf, StepFailure } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';
import { openItems } from '../work/items.ts';
import { checkSchemas } from '../work/outputs.ts';

type Node = NodeOf<'pull_request'>;
type PushStep = Step<{ order: PushOrder; result?: PushResult }>;

const CALL_TIMEOUT_SEC = 120;
/** Within every forge's limit, with room for the prefix that marks a draft. */
const LONGEST_TITLE = 240;
const LONGEST_BODY = 50_000;

const resultSchema = compileSchema({
  type: 'object',
  required: ['head_sha', 'is_ahead'],
  properties: {
    head_sha: { type: ['string', 'null'], pattern: '^[0-9a-f]{40,64}$' },
    is_ahead: { type: 'boolean' },
  },
});

/** The connector checks the branch, a runner pushes to it, and the connector opens the pull request. Each may be repeated. */
export function pullRequest(node: Node): Behaviour<NonNullable<PushStep['own']>> {
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    evolve(run, step, event) {
      if (event.type === 'WorkItemOpened' && event.push) step.own = { order: event.push };
      if (event.type !== 'WorkItemCompleted' || !step.own) return;
      step.own.result = event.output as PushResult;
      takePush(codeOf(run), step, step.own.order, step.own.result);
    },
    afterCall: (run, step, answer) =>
      step.own?.result?.head_sha
        ? afterPut(run, step, answer as FoundPullRequest & { warnings: string[] }, step.own.result.head_sha)
        : afterCheck(run, step, answer as BranchStanding),
    waitingOn: callWaits,
    view: callViewOf,
    unrouted: { unchanged: { code: 'pull_request.unchanged', what: 'had nothing to push' } },
    work: {
      role: node.role,
      writesCode: false,
      pushesCode: true,
      runnerNeeds: (project) => [need.project(project)],
      brief: (_run, { item }) => ({
        prompt: "Commit the run's code, and push it as push says.",
        next_action: 'Call work.complete with head_sha and is_ahead.',
        output_schema: null,
        push: (item.step as PushStep).own?.order,
      }),
      checkOutput: (_lease, output) => checkSchemas([resultSchema], output),
    },
  };
}

function advance(run: Run, step: PushStep, node: Node, nowMs: number): RunEvent[] {
  if (step.call?.isOpen) return followCall(run, step);
  if (!step.own) {
    const order = orderOf(run, step, node);
    if (step.call) return openItems(run, step, [{ push: order }], nowMs);
    if (step.heads.length === 0 && !run.code?.branch) return unchanged(run, step, order.branch);
    return requestCall(step, callCheckBranch, callAbout(run, order.branch, 'Check the branch', {}));
  }
  const { order, result } = step.own;
  const error = step.items[0]?.error;
  if (!result) return error ? failStep(step, error) : [];
  if (result.head_sha === null || result.head_sha === run.pull_request?.head_sha)
    return unchanged(run, step, order.branch);
  const { draft, labels, reviewers } = node;
  const body = [bodyOf(node, scopeOf(run, step)), accountOf(run)].filter(Boolean).join('\n\n---\n\n');
  const wish = {
    ...(order.base && { base: order.base }),
    title: order.message,
    body,
    draft,
    labels,
    reviewers,
  };
  return requestCall(step, callPutPullRequest, callAbout(run, order.branch, 'Open a pull request for', wish));
}

function callAbout<More extends object>(
  run: Run,
  branch: string,
  action: string,
  more: More,
): { connection: string; request: RunBranch & More; summary: string; timeout_sec: number } {
  const { connection, repository } = forgeOf(run);
  const number = run.pull_request?.view.number;
  return {
    connection,
    request: { repository, branch, run_id: run.id, ...(number !== undefined && { number }), ...more },
    summary: `${action} ${branch} of ${repository}`,
    timeout_sec: CALL_TIMEOUT_SEC,
  };
}

function forgeOf(run: Run): ForgeRepository {
  const { forge, workspace } = codeOf(run);
  if (forge) return forge;
  const message = `The runner that pinned the run named no connection for the project "${workspace.project}".`;
  throw new StepFailure({ code: 'connection.missing', message });
}

/** A run keeps the branch and the base of its first push. */
function orderOf(run: Run, step: Step, node: Node): PushOrder {
  const scope = scopeOf(run, step);
  const { branch: pushed, workspace } = codeOf(run);
  const branch = pushed?.name ?? branchFrom(node.branch, scope) ?? `synod/${run.id}`;
  const base =
    run.pull_request?.base ?? branchFrom(node.base, scope) ?? (pushed ? pushed.base : workspace.branch);
  if (branch === base) {
    const message = `The branch ${branch} is the pull request's base, which is never pushed to. Name another \`branch\`.`;
    throw new StepFailure({ code: 'pull_request.branch_taken', message, details: { branch } });
  }
  const title = (node.title?.render(scope) ?? '').replace(/[\s\p{Cc}]+/gu, ' ').trim();
  if (title === '') throw new ExpressionError(`The title ${node.title?.source} gave no text.`);
  // A body that cannot be rendered would otherwise leave a branch without its pull request.
  bodyOf(node, scope);
  const message =
    title.length > LONGEST_TITLE ? `${[...title].slice(0, LONGEST_TITLE - 1).join('')}…` : title;
  return { branch, base, message, allow_paths: node.allow_paths, approved: isApproved(run, step) };
}

function branchFrom(template: Template | undefined, scope: Scope): string | undefined {
  const name = template?.render(scope).trim();
  if (name === undefined || isBranchName(name)) return name;
  throw new ExpressionError(
    `${template?.source} gave ${JSON.stringify(name.slice(0, 300))}, which cannot be the name of a branch.`,
  );
}

function bodyOf({ body }: Node, scope: Scope): string {
  return withoutMiddle(body?.render(scope).trim() ?? '', LONGEST_BODY);
}

/** A gate with a subject of its own has shown its approvers no code. */
function isApproved({ latest }: Run, { heads }: Step): boolean {
  return [...latest.values()].some(
    (gate) =>
      gate.behaviour.seesCode &&
      !gate.behaviour.subjectFrom &&
      gate.approval?.view.status === 'approved' &&
      isSameCode(gate.heads, heads),
  );
}

function unchanged({ pull_request }: Run, step: Step, branch: string): RunEvent[] {
  const { url = null, number = null } = pull_request?.view ?? {};
  return completeStep(step, 'unchanged', { url, number, branch, head_sha: pull_request?.head_sha ?? null });
}

/** Nothing is pushed to a pull request that is over. */
function afterCheck(run: Run, step: Step, { pull_request: found, head_sha }: BranchStanding): RunEvent[] {
  if (!found || found.state === 'open') return [];
  return record(run, step, found, run.code?.branch?.head ?? head_sha ?? '', 'unchanged');
}

function afterPut(
  run: Run,
  step: Step,
  { warnings, ...found }: FoundPullRequest & { warnings: string[] },
  head_sha: string,
): RunEvent[] {
  return record(run, step, found, head_sha, 'done', warnings);
}

function record(
  run: Run,
  step: Step,
  { url, number, state, base }: FoundPullRequest,
  head_sha: string,
  outcome: string,
  warnings: string[] = [],
): RunEvent[] {
  const branch = String(step.call?.requested.request.branch);
  const output = { url, number, branch, head_sha };
  return [
    { type: 'PullRequestPushed', ...refOf(step), ...forgeOf(run), ...output, state, base },
    ...completeStep(step, outcome, warnings.length > 0 ? { ...output, warnings } : output),
  ];
}
