import { type Actor, type Call, isRefusal, type RunEvent, reachOf } from '@synod/contracts';
import type { Idempotency } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { leaseTarget, type Target } from '../engine/runs.ts';
import type { Lease, Run } from '../state.ts';
import { currentLease, type LeaseRef } from '../work/lease-token.ts';
import { approvalFor, approvalRequired, askForApproval, passPolicy } from '../work/tools-policy.ts';

export interface LeaseCommand<Answer> {
  /** By default, the token's lease, which must be current. */
  find?(run: Run, nowMs: number): Lease;
  decide?(run: Run, lease: Lease, nowMs: number): RunEvent[];
  andThen?(run: Run, lease: Lease, nowMs: number): RunEvent[];
  answer(run: Run, lease: Lease, events: RunEvent[]): Answer;
}

/** A call from the lease that a token names. `input` is all of its arguments, which an approval covers. */
export async function fromLease<Answer>(
  orchestrator: Pick<Orchestrator, 'runs'>,
  call: Call,
  input: LeaseRef,
  { find = (run, nowMs) => currentLease(run, input, nowMs), ...command }: LeaseCommand<Answer>,
): Promise<{ lease: Lease; answer: Answer }> {
  const target = leaseTarget(reachOf(call), input.lease_token);
  const { lease, answer } = await underPolicy(orchestrator, call, input, { target, find, ...command });
  return { lease: lease as Lease, answer };
}

export interface PolicedCommand<Answer> extends LeaseCommand<Answer> {
  target: Target;
  find(run: Run, nowMs: number): Lease;
  idempotency?: Idempotency;
}

/** The one way in for a call that is made from a lease. A repeat that its idempotency key answers finds none. */
export async function underPolicy<Answer>(
  orchestrator: Pick<Orchestrator, 'runs'>,
  call: Call,
  input: object,
  command: PolicedCommand<Answer>,
): Promise<{ lease?: Lease; answer: Answer }> {
  const { target, find, decide, andThen, answer, idempotency } = command;
  const toolCall = { operation: call.operation, input };
  let lease: Lease | undefined;
  try {
    const result = await orchestrator.runs.change(target, {
      actor: () => actorOf(call, lease as Lease),
      operation: call.operation,
      traceparent: call.traceparent,
      idempotency,
      decide(run, nowMs) {
        lease = find(run, nowMs);
        const passed = lease.ended ? [] : passPolicy(run, lease, toolCall);
        return [...passed, ...(decide?.(run, lease, nowMs) ?? [])];
      },
      andThen: andThen && ((run, nowMs) => andThen(run, lease as Lease, nowMs)),
      answer: (run, events) => answer(run, lease as Lease, events),
    });
    return { lease, answer: result };
  } catch (error) {
    if (!isRefusal(error, 'approval.required') || error.details) throw error;
    throw await openApproval(orchestrator, call, input, command);
  }
}

/** A commit of its own, since a refused call must not use up its idempotency key. Resolves with the refusal. */
function openApproval(
  { runs }: Pick<Orchestrator, 'runs'>,
  call: Call,
  input: object,
  { target, find, decide }: PolicedCommand<unknown>,
): Promise<Error> {
  const toolCall = { operation: call.operation, input };
  let lease: Lease;
  return runs.change(target, {
    actor: () => actorOf(call, lease),
    operation: call.operation,
    traceparent: call.traceparent,
    decide(run, nowMs) {
      lease = find(run, nowMs);
      // Nobody is asked to approve a call that would be refused anyway.
      decide?.(run, lease, nowMs);
      return askForApproval(run, lease, toolCall);
    },
    answer: (run) => approvalRequired(approvalFor(run, lease, toolCall)),
  });
}

function actorOf({ caller }: Call, { agent }: Lease): Actor {
  return { principal: caller.principal, agent_id: agent.agent_id };
}
