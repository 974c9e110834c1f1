import { z } from 'zod';
import { type JsonObject, jsonObject } from './json.ts';

/** Every code that a call can be refused with, its HTTP status and its meaning. */
export const refusalCodes = {
  'input.invalid': {
    status: 400,
    meaning: 'The request is malformed, or an argument is missing, unknown or wrong.',
  },
  'auth.required': { status: 401, meaning: 'The bearer token is missing, unknown, expired or revoked.' },
  'auth.forbidden': { status: 403, meaning: 'The caller may not do this.' },
  not_found: { status: 404, meaning: "No such thing exists in the caller's organisation." },
  'state.conflict': { status: 409, meaning: 'The thing is not in a state that allows this.' },
  'limit.exceeded': { status: 413, meaning: 'A fixed limit was passed; `details.limit` names it.' },
  'rate.limited': { status: 429, meaning: 'Too many calls; try again later.' },
  unavailable: { status: 503, meaning: 'A part of Synod did not answer. The call is safe to retry.' },
  internal: { status: 500, meaning: "A fault in Synod. The server's log has the cause." },
  'idempotency.conflict': {
    status: 409,
    meaning: 'The idempotency key was used before with other arguments.',
  },
  'harness.invalid': { status: 422, meaning: 'The harness has errors, listed in `details.errors`.' },
  'version.immutable': { status: 409, meaning: 'A published version cannot be edited.' },
  'version.not_published': { status: 409, meaning: 'Only a published version can be started.' },
  'input.schema_violation': {
    status: 422,
    meaning: "A run's input or a signal's payload does not match its schema in the harness.",
  },
  'output.schema_violation': {
    status: 422,
    meaning: 'The output does not match its schema. The lease stays.',
  },
  'work.taken': { status: 409, meaning: 'The named work item is held by another lease, or is finished.' },
  'lease.lost': { status: 409, meaning: 'The lease token is no longer current; `details.reason` says why.' },
  'approval.stale': {
    status: 409,
    meaning: "The decision names another digest than the approval's subject has.",
  },
  'approval.required': {
    status: 403,
    meaning: 'A tools policy lets this call pass only once `details.approval_id` is approved.',
  },
  'policy.denied': { status: 403, meaning: "A tools policy forbids this call from the caller's lease." },
  'budget.exceeded': { status: 409, meaning: 'The budget leaves no room; `details.limit` names the limit.' },
  'council.not_seated': { status: 403, meaning: 'The caller holds no seat from which it may do this.' },
  'council.seat_ambiguous': { status: 409, meaning: 'The caller holds several such seats.' },
  'proposal.missing': { status: 422, meaning: 'The seat must propose or pass first. The lease stays.' },
  'vote.missing': { status: 422, meaning: 'The seat must vote or abstain first. The lease stays.' },
  'vote.self_vote': { status: 422, meaning: "This ballot forbids a first choice of one's own proposal." },
  'decision.missing': { status: 422, meaning: 'The judge must record a decision first. The lease stays.' },
  'task_plan.invalid': {
    status: 422,
    meaning: 'A plan is malformed, has a cycle or refers to something unknown; `details.errors` says where.',
  },
  'signal.unknown': {
    status: 422,
    meaning: "No `wait` node of the run's harness waits for a signal of this name.",
  },
  'child.cycle': {
    status: 422,
    meaning: 'A version would start itself by way of `child_run` nodes; `details.path` has the way.',
  },
  'concurrency.full': {
    status: 409,
    meaning:
      'As many runs with this concurrency key are live as its harness allows; `details.run_ids` has the oldest.',
  },
  'connection.forbidden': {
    status: 403,
    meaning: 'The connection does not serve this harness or node, or the call would go where it may not.',
  },
  'connection.failed': {
    status: 424,
    meaning: 'The other system could not be reached, did not answer in time, or turned the call down.',
  },
  'secret.missing': { status: 424, meaning: "A secret's file is missing, empty or unusable." },
  'runner.unavailable': { status: 409, meaning: 'No runner is connected, or the one that is needed is not.' },
  'executor.unavailable': {
    status: 422,
    meaning: 'No runner offers the agent; `details.offered` lists those on offer.',
  },
  'workspace.not_allowed': {
    status: 403,
    meaning: 'With its links resolved, the folder lies in no project and no allowed folder.',
  },
  'workspace.required': { status: 422, meaning: 'This needs a run that was started with a workspace.' },
  'revert.conflict': {
    status: 409,
    meaning: 'Files listed in `details.conflicts` have changed since the task. Nothing was touched.',
  },
  'session.busy': { status: 409, meaning: "The session's agent is in the middle of a turn." },
  'agent.not_logged_in': { status: 424, meaning: "The session's agent is not logged in on its runner." },
  'agent.unresponsive': {
    status: 424,
    meaning: "The session's agent did not answer in time, and was ended.",
  },
  'agent.protocol_error': { status: 424, meaning: "The session's agent sent what is not valid ACP." },
  'agent.failed': {
    status: 424,
    meaning: "The session's agent did not start, exited, or reported an error.",
  },
} as const satisfies Record<string, { status: number; meaning: string }>;
export type RefusalCode = keyof typeof refusalCodes;

/** Every code that a step or a run can fail with, and its meaning. */
export const failureCodes = {
  'work.attempts_exhausted': 'A work item used all of its attempts.',
  'work.failed': 'An agent failed its work item with `retryable: false`.',
  'expression.failed': 'An expression or a `{{ }}` template could not be evaluated.',
  'approval.rejected': 'A gate was rejected and has no `rejected` edge.',
  'approval.expired': 'A gate timed out and has no `expired` edge.',
  'wait.expired': 'A wait for a signal or a pull request timed out and has no `expired` edge.',
  'loop.exhausted': 'A loop ran `max_iterations` passes and has no `exhausted` edge.',
  'vote.undecided': 'A vote had no winner and has no `undecided` edge.',
  'vote.no_quorum': 'Too few seats voted and the node has no `no_quorum` edge.',
  'vote.no_proposals': 'A ballot was due to open without any proposal.',
  'debate.no_seats': 'No seat completed a round of a debate.',
  'budget.exceeded': 'The run would pass its budget; `details.limit` names the limit.',
  'task_plan.invalid': 'A `create_flow_nodes` step found no valid plan.',
  'output.schema_violation': "The run's output does not match the harness's output schema.",
  'limit.exceeded': 'The run passed a fixed limit; `details.limit` names it.',
  'workspace.unavailable': 'The workspace vanished, or could not be cloned or read.',
  'workspace.conflict': 'The changes of parallel branches clash; `details` names the files.',
  'workspace.setup_failed': "The project's `setup` failed in a checkout.",
  'command.failed': 'A command exited with a status other than 0, and its node has no `check: false`.',
  'concurrency.full': "A child's harness has `when_full: refuse`, and its concurrency key had no free slot.",
  'concurrency.deadlock': 'A child would wait for ever for a concurrency slot that its own ancestor holds.',
  'child.failed': 'More children of a `child_run` step failed than its `max_failures` allows.',
  'child.cancelled': "Among a step's failures: a child was cancelled, and not by its parent.",
  'input.schema_violation': "A child's input does not match its harness's input schema.",
  'workspace.required': "A child's harness needs a workspace, and its `child_run` node names no `project`.",
  'http.failed':
    'A call got a status from 300 and its node has no `check: false`, or it used all of its attempts.',
  'connection.missing': "No connection with the node's key serves the run's team.",
  'connection.forbidden':
    'The connection does not serve this harness or node, or the call would go where it may not.',
  'secret.missing': "The file of a connection's secret is missing, empty or unusable.",
  'forge.unauthorized': "The forge turned the connection's credential down, or does not let it do this.",
  'forge.not_found':
    'The forge has no such owner, repository or pull request, or hides it from the connection.',
  'forge.refused': 'The forge would not do what was asked; the message has its reason.',
  'pull_request.branch_taken': 'The branch is protected, or belongs to something other than this run.',
  'pull_request.protected_path':
    "The change touches CI's own files or `CODEOWNERS`, and neither a gate nor `allow_paths` let it; `details.files` names them.",
  'pull_request.unchanged': 'A `pull_request` step had nothing to push, and has no `unchanged` edge.',
  'pull_request.missing': 'A `watch_pull_request` step began before the run had a pull request.',
  'run.failed': 'The run reached an `end` with `status: failed`.',
} as const satisfies Record<string, string>;
export type FailureCode = keyof typeof failureCodes;

export const failure = z.object({
  code: z.enum(Object.keys(failureCodes) as [FailureCode]),
  message: z.string(),
  details: jsonObject.optional(),
});
export type Failure = z.infer<typeof failure>;

export const errorBody = z.object({
  code: z.enum(Object.keys(refusalCodes) as [RefusalCode]),
  message: z.string(),
  hint: z.string(),
  details: jsonObject.optional(),
});
export type ErrorBody = z.infer<typeof errorBody>;

/** An expected "no". The message says what is wrong, the hint what to do. Anything else thrown is a bug. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly hint: string,
    readonly details?: JsonObject,
  ) {
    super(message);
  }

  static from(body: ErrorBody): Refusal {
    return new Refusal(body.code, body.message, body.hint, body.details);
  }

  toJSON(): ErrorBody {
    const { code, message, hint, details } = this;
    return details === undefined ? { code, message, hint } : { code, message, hint, details };
  }
}

export function isRefusal(error: unknown, ...codes: RefusalCode[]): error is Refusal {
  return error instanceof Refusal && (codes.length === 0 || codes.includes(error.code));
}

/** What a check refuses with, as a warning. It is for what may well be mended after the call, such as a missing secret. */
export async function warningFrom(check: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await check();
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `${error.message} ${error.hint}`;
  }
}

export function notFound(
  noun: string,
  id: string,
  hint = 'Check the id against the answer that gave it to you.',
): Refusal {
  return new Refusal('not_found', `There is no ${noun} ${JSON.stringify(id)}.`, hint);
}

export function unavailable(message: string): Refusal {
  return new Refusal(
    'unavailable',
    message,
    'Try again in a moment. For a call that creates something, send the same idempotency_key each time.',
  );
}

/** What a caller is told of a bug. The cause goes to the log alone, as it may hold anything. */
export function internalError(): Refusal {
  return new Refusal(
    'internal',
    'Synod met an unexpected fault.',
    "Report it; the server's log has the cause.",
  );
}
