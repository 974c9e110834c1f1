import {
  closePullRequest,
  type Method,
  POLL_PATIENCE_MS,
  pollPullRequest,
  type RunEvent,
  unavailable,
} from '@synod/contracts';
import { callMethod, type Environment } from '@synod/eventing';
import type { EffectKind } from '../../effects/driver.ts';
import type { RunStream } from '../engine/aggregate.ts';
import { afterPoll, watchOf } from '../nodes/watch.ts';
import { placeOf } from '../pull-request/closing.ts';
import type { PullRequest, Run } from '../state.ts';
import { CALL } from '../steps/calls.ts';
import { runAndStep } from '../steps/effects.ts';
import { traceparentOf } from '../trace.ts';
import { connectionUserOf } from './calls.ts';

const TIMEOUT_MS = 2 * POLL_PATIENCE_MS;
const WHILE_CALLING_MS = 1000;

type Kind = EffectKind<RunStream, RunEvent>;

/** One replica of the connector takes all of a connection's polls, and so can share its rate limit out. */
function ask<Request extends { org: string; connection: string }, Reply>(
  env: Environment,
  method: Method<Request, Reply>,
  request: Request,
  stopping: AbortSignal,
): Promise<Reply> {
  return callMethod(
    env.bus,
    method,
    request,
    `${request.org}/${request.connection}`,
    TIMEOUT_MS,
    stopping,
  ).catch((error) => {
    throw stopping.aborted ? unavailable('The orchestrator was stopped.') : error;
  });
}

export function pollForge(env: Environment, stopping: AbortSignal): Kind {
  return {
    isNeverUndone: true,
    laneOf: ({ args }) => `polls of ${args?.connection}`,
    prepare(stream, effect, { org }) {
      const [run, step] = runAndStep(stream, effect);
      const known = run.pull_request as PullRequest;
      const watch = { org, user: connectionUserOf(run), ...watchOf(run, step, env.clock.now()) };
      return async () => {
        const polled = await ask(env, pollPullRequest, watch, stopping);
        // An effect that has failed is settled even without news, so that the run stops showing that failure.
        if ('again_in_ms' in polled && effect.failures === 0 && afterPoll(known, step, polled).length === 0)
          return { again_at_ms: env.clock.now() + polled.again_in_ms };
        return (later) => {
          const [{ pull_request }, laterStep] = runAndStep(later, effect);
          // Another branch of the run may have pushed meanwhile.
          return pull_request?.pushed_sha === known.pushed_sha
            ? afterPoll(pull_request, laterStep, polled)
            : [];
        };
      };
    },
  };
}

export function closeOnForge(env: Environment, stopping: AbortSignal): Kind {
  return {
    isNeverUndone: true,
    laneOf: ({ args }) => String(args?.connection),
    prepare(stream, _effect, { org }) {
      const run = stream.run as Run;
      const place = placeOf(run);
      const request = place && {
        org,
        user: connectionUserOf(run),
        traceparent: traceparentOf(run, run.id),
        ...place,
      };
      // A call that is on its way may yet open the pull request.
      const isCalling = [...run.effects.values()].some(({ kind }) => kind === CALL);
      return async () => {
        if (isCalling) return { again_at_ms: env.clock.now() + WHILE_CALLING_MS };
        const closed = request ? await ask(env, closePullRequest, request, stopping) : { state: null };
        if ('again_in_ms' in closed) return { again_at_ms: env.clock.now() + closed.again_in_ms };
        const { state } = closed;
        return ({ run: later }) =>
          state && later?.pull_request
            ? [{ type: 'PullRequestChanged', state, failing: false, head_sha: later.pull_request.head_sha }]
            : [];
      };
    },
  };
}
