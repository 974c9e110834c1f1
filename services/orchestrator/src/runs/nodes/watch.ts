import {
  isoTime,
  type Polled,
  type RunEvent,
  type Sighting,
  type WaitingOn,
  type Watch,
} from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import type { PullRequest, Run, Step } from '../state.ts';
import { completeStep, failStep, refOf } from '../steps/closing.ts';
import { hasStepEffect, requestStepEffect, TIMER } from '../steps/effects.ts';

/** It stays unsettled, and so stores nothing, for as long as its polls bring no news. */
export const POLL = 'poll_pull_request';

type Node = NodeOf<'watch_pull_request'>;

interface Watching {
  /** What keeps the connector from reading the pull request. */
  problem?: string;
  reported?: string[];
}

export function watchPullRequest(node: Node): Behaviour<Watching> {
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    evolve(_run, step, event) {
      if (event.type === 'WatchHindered') step.own = { problem: event.problem ?? undefined };
      if (event.type === 'WatchEnded') step.own = { reported: event.reported };
    },
    waitingOn: (step, run) => (run.pull_request ? [describe(step, node, run.pull_request)] : []),
    stopsClock: () => true,
    showsSources: true,
    unrouted: { expired: { code: 'wait.expired', what: 'saw nothing happen to the pull request in time' } },
  };
}

function expiryOf({ started_at_ms }: Step, { timeout_sec }: Node): number | undefined {
  return timeout_sec && started_at_ms + Math.ceil(timeout_sec * 1000);
}

function advance(run: Run, step: Step, node: Node, nowMs: number): RunEvent[] {
  const { pull_request } = run;
  if (!pull_request) {
    const message = `"${node.key}" has no pull request to watch. Put a pull_request node before it, and lead that node's outcome unchanged elsewhere.`;
    return failStep(step, { code: 'pull_request.missing', message });
  }
  const expiresAtMs = expiryOf(step, node);
  if (expiresAtMs !== undefined && nowMs >= expiresAtMs) return end(step, pull_request);
  if (expiresAtMs !== undefined && !hasStepEffect(run, step, TIMER))
    return [requestStepEffect(step, TIMER, expiresAtMs)];
  return hasStepEffect(run, step, POLL)
    ? []
    : [requestStepEffect(step, POLL, 0, { connection: pull_request.connection })];
}

/** Without an ending, the time is up. */
function end(step: Step, { view }: PullRequest, ending?: Sighting['ending']): RunEvent[] {
  const { event = null, checks = [], comments = [], reported = [] } = ending ?? {};
  return [
    { type: 'WatchEnded', ...refOf(step), event, reported },
    ...completeStep(step, ending ? 'done' : 'expired', { event, url: view.url, checks, comments }),
  ];
}

/** What a retry has gone back past is told again. */
export function watchOf(run: Run, step: Step, nowMs: number): Omit<Watch, 'org' | 'user'> {
  const { connection, repository, view, head_sha } = run.pull_request as PullRequest;
  const earlier = run.steps.filter(
    ({ node, superseded }) => node.type === 'watch_pull_request' && !superseded,
  );
  return {
    connection,
    repository,
    number: view.number,
    head_sha,
    watch_id: step.id,
    node: step.node.key,
    until: (step.node as Node).until,
    waited_ms: Math.max(0, nowMs - step.started_at_ms),
    reported: earlier.flatMap(({ own }) => (own as Watching | undefined)?.reported ?? []),
  };
}

/** Nothing follows from a poll that brings no news. */
export function afterPoll(pull_request: PullRequest, step: Step, polled: Polled): RunEvent[] {
  if ('failure' in polled) return failStep(step, polled.failure);
  const { sighting, problem } = polled;
  if (!sighting && problem === undefined) return [];
  const events: RunEvent[] = [];
  if (problem !== (step.own as Watching | undefined)?.problem)
    events.push({ type: 'WatchHindered', ...refOf(step), problem: problem ?? null });
  if (!sighting) return events;
  const { ending, ...seen } = sighting;
  const { view, head_sha } = pull_request;
  if (seen.state !== view.state || seen.failing !== (view.failing ?? false) || seen.head_sha !== head_sha)
    events.push({ type: 'PullRequestChanged', ...seen });
  return ending ? [...events, ...end(step, pull_request, ending)] : events;
}

function describe(step: Step<Watching>, node: Node, { view }: PullRequest): WaitingOn {
  const expiresAtMs = expiryOf(step, node);
  const until = expiresAtMs === undefined ? '' : ` until ${isoTime(expiresAtMs)}`;
  const problem = step.own?.problem ? ` It cannot be read now. ${step.own.problem}` : '';
  const events = [...node.until, 'merged'].join(', ');
  return {
    reason: 'pull_request',
    message: `"${node.key}" watches ${view.url}${until} for ${events} or closed.${problem}`,
  };
}
