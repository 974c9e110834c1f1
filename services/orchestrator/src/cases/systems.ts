import {
  type CallResult,
  callCheckBranch,
  type Failure,
  isTransientStatus,
  type Json,
  type Polled,
  Refusal,
  type RunEvent,
} from '@synod/contracts';
import type { StubOf } from '@synod/harness';
import { nodeIdOf } from '../board/nodes.ts';
import { planIdOf } from '../board/plan-lifecycle.ts';
import { afterPlan, afterRefusedPlan, planOf } from '../runs/nodes/flow-nodes.ts';
import { afterPoll } from '../runs/nodes/watch.ts';
import type { PullRequest, Run, Step } from '../runs/state.ts';
import { afterTry } from '../runs/steps/calls.ts';
import type { PlayedRun } from './stage.ts';
import { DEFAULT_BRANCH } from './workers.ts';

/** What another system answers a step, and how long it takes. */
export interface Reply {
  after_sec?: number;
  events(): RunEvent[];
}

function forgeFailure(message: string, code: Failure['code'] = 'forge.refused'): Failure {
  return { code, message };
}

function httpResult({ fail, output: { status = 200, body = null } = {} }: StubOf<'http'>): CallResult<Json> {
  if (fail !== undefined) return { result: 'failed', message: fail };
  const answer = { status, body };
  return isTransientStatus(status)
    ? { result: 'failed', message: `The other system answered with the status ${status}.`, answer }
    : { result: 'answered', answer };
}

function forgeAnswer({ pull_request }: Run, { node, call }: Step, stub: StubOf<'pull_request'>): Json {
  if (node.type === 'list_repositories')
    return { repositories: (stub as StubOf<'list_repositories'>).output?.repositories ?? [] };
  const own = pull_request && { ...pull_request.view, base: pull_request.base };
  if (call?.requested.action === callCheckBranch.name)
    return {
      default_branch: DEFAULT_BRANCH,
      head_sha: pull_request?.head_sha ?? null,
      pull_request: own ?? null,
    };
  const { repository, base = DEFAULT_BRANCH } = call?.requested.request ?? {};
  const { number = 1, url = `https://forge.example/${repository}/pulls/${number}` } = stub.output ?? {};
  return { ...(own ?? { number, url, state: 'open', base }), warnings: [] };
}

/** Stands in for the connector, for one try of a step's call. */
export function replyToCall(played: PlayedRun, step: Step): Reply {
  const { run, stage } = played;
  const stub = played.stubFor<'pull_request'>(step);
  const resultOf = (): CallResult<Json> => {
    if (step.node.type === 'http') return httpResult(stub as StubOf<'http'>);
    return stub.fail === undefined
      ? { result: 'answered', answer: forgeAnswer(run, step, stub) }
      : { result: 'refused', failure: forgeFailure(stub.fail, stub.code) };
  };
  const { timeout_sec = 0, action } = step.call?.requested ?? {};
  // A pull request takes two calls, and its stub's time only once.
  const after_sec = action === callCheckBranch.name && stub.fail === undefined ? 0 : (stub.after_sec ?? 0);
  const timedOut = {
    result: 'failed',
    message: `There was no answer within ${timeout_sec} seconds.`,
  } as const;
  return {
    after_sec: Math.min(after_sec, timeout_sec),
    events: () => afterTry(run, step, after_sec >= timeout_sec ? timedOut : resultOf(), stage.nowMs),
  };
}

function polledOf({ head_sha }: PullRequest, { output, fail, code }: StubOf<'watch_pull_request'>): Polled {
  if (!output) return { failure: forgeFailure(fail ?? '', code) };
  const { event } = output;
  const failing = event === 'checks_failed';
  const state = failing ? 'failed' : 'passed';
  const checks = (output.checks ?? []).map(
    (check) => ({ state, summary: '', ...check, url: check.url ?? null }) as const,
  );
  const comments = (output.comments ?? []).map(({ body, author = 'reviewer', path = null, line = null }) => ({
    author,
    path,
    line,
    body,
  }));
  return {
    again_in_ms: 0,
    sighting: {
      state: event === 'merged' || event === 'closed' ? event : 'open',
      failing,
      head_sha,
      ending: { event, checks, comments, reported: [] },
    },
  };
}

/** Stands in for the forge. Undefined if nothing ever happens to the pull request. */
export function replyToWatch(played: PlayedRun, step: Step): Reply | undefined {
  const stub = played.stubFor<'watch_pull_request'>(step);
  if (stub.expire) return undefined;
  return {
    after_sec: stub.after_sec,
    events() {
      const known = played.run.pull_request as PullRequest;
      return afterPoll(known, step, polledOf(known, stub));
    },
  };
}

/** Stands in for the board. A plan that an earlier gate has confirmed needs no stub. */
export function replyToPlan(played: PlayedRun, step: Step): Reply {
  const { run, stubs } = played;
  const fail = Object.hasOwn(stubs.steps, step.node.key)
    ? played.stubFor<'create_flow_nodes'>(step).fail
    : undefined;
  return {
    events() {
      if (fail !== undefined) return afterRefusedPlan(step, new Refusal('task_plan.invalid', fail, ''));
      const { key, entries } = planOf(run, step);
      const node_ids = entries.map((_entry, place) => nodeIdOf(key, place));
      return afterPlan(run, step, { task_plan_id: planIdOf(key), node_ids });
    },
  };
}
