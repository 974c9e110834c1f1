import {
  type ConnectionUser,
  callAction,
  type Json,
  type JsonObject,
  type RunEvent,
  unavailable,
} from '@synod/contracts';
import { callMethod, type Environment } from '@synod/eventing';
import type { EffectKind } from '../../effects/driver.ts';
import type { RunStream } from '../engine/aggregate.ts';
import type { Run } from '../state.ts';
import { afterTry, isCallWanted } from '../steps/calls.ts';
import { runAndStep } from '../steps/effects.ts';
import { traceparentOf } from '../trace.ts';

/** How long the connector may take beyond the call's own timeout. */
const GRACE_MS = 15_000;

export function connectionUserOf(run: Run): ConnectionUser {
  const { harness_key, by_approver = false, team = null } = run.created;
  return { harness_key, by_approver, team };
}

/** Has the connector make one try of a step's call. While none runs, the effect fails, and uses no attempt. */
export function callConnector(env: Environment, stopping: AbortSignal): EffectKind<RunStream, RunEvent> {
  return {
    laneOf: ({ args }) => String(args?.connection),
    prepare(stream, effect, { org }) {
      const [run, step] = runAndStep(stream, effect);
      if (!step.call || !isCallWanted(run, step)) return async () => () => [];
      const { tries, requested } = step.call;
      const { action, connection, request, idempotency_key, timeout_sec } = requested;
      const call = {
        org,
        connection,
        user: connectionUserOf(run),
        request,
        idempotency_key,
        try_id: `${step.id}/${tries}`,
        timeout_sec,
        traceparent: traceparentOf(run, step.id),
      };
      return async () => {
        const method = callAction<JsonObject, Json>(action);
        const timeoutMs = timeout_sec * 1000 + GRACE_MS;
        const result = await callMethod(env.bus, method, call, call.try_id, timeoutMs, stopping).catch(
          (error) => {
            throw stopping.aborted ? unavailable('The orchestrator was stopped.') : error;
          },
        );
        return (later, _effect, nowMs) => {
          const [laterRun, laterStep] = runAndStep(later, effect);
          // Another replica may have recorded this very try.
          return laterStep.call?.tries === tries ? afterTry(laterRun, laterStep, result, nowMs) : [];
        };
      };
    },
  };
}
