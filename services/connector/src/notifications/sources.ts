import {
  type DomainEvent,
  type FiringEvent,
  firingStream,
  isoTime,
  type JsonObject,
  lineageOf,
  type NotificationType,
  type RunEvent,
  type RunEventOf,
  runIdOf,
  runStream,
  type StreamKind,
  type TeamEvent,
  teamStream,
} from '@synod/contracts';
import {
  type Commit,
  type Environment,
  eventsOf,
  fromStore,
  pagesOf,
  type StreamHead,
} from '@synod/eventing';
import { contextOf, formatTraceparent } from '@synod/telemetry';

/** What a receiver is told. It holds no input and no output. */
export interface Notification {
  type: NotificationType;
  timestamp: string;
  data: JsonObject;
}

/** Every field that some event has in its `data`. A filter that reads another could only fail. */
export const DATA_FIELDS = [
  'org team url',
  'run_id parent_run_id root_run_id harness_id harness_key version title labels started_by error_code step_id',
  'approval_id node message approvers min_approvals expires_at decision option decided_by status',
  'percent spent_usd max_cost_usd period',
  'trigger source reason',
].flatMap((names) => names.split(' '));

export interface Announcement {
  notification: Notification;
  /** What it is about, by id or key. */
  about: string;
  team?: string;
  /** The span that its deliveries belong under. */
  traceparent?: string;
}

type Facts = Omit<Announcement, 'notification'> & { data: JsonObject; page: string };

/** A kind of stream whose events are announced. */
export interface Source<Event extends DomainEvent = DomainEvent> {
  kind: StreamKind<Event>;
  types: Partial<Record<Event['type'], NotificationType>>;
  /** Undefined if this one is not announced after all, or its stream has been erased. */
  factsOf(event: Event, commit: Commit, env: Environment): Promise<Facts | undefined> | Facts | undefined;
}

const runSource: Source<RunEvent> = {
  kind: runStream,
  types: {
    RunStarted: 'run.started',
    RunCompleted: 'run.completed',
    RunFailed: 'run.failed',
    RunCancelled: 'run.cancelled',
    ApprovalRequested: 'approval.requested',
    ApprovalEscalated: 'approval.escalated',
    ApprovalDecided: 'approval.decided',
  },
  async factsOf(event, commit, env) {
    const [first] = commit.version === 1 ? [commit] : await fromStore(env.log, env.events.read(commit, 0, 1));
    const [created] = first ? eventsOf(runStream, first) : [];
    if (!first || created?.type !== 'RunCreated') return undefined;
    const run_id = runIdOf(commit.key);
    const { harness_id, harness_key, version, title, labels = {}, team, trace_id, trace_flags } = created;
    const started_by = first.actor.principal;
    const data = {
      run_id,
      ...lineageOf(run_id, created),
      harness_id,
      harness_key,
      version,
      title,
      labels,
      started_by,
    };
    const shared = {
      team,
      traceparent: formatTraceparent(contextOf({ traceId: trace_id, flags: trace_flags }, run_id)),
    };
    if (!('approval_id' in event)) {
      // An error's message may quote an input or an output.
      const failure = event.type === 'RunFailed' && { error_code: event.error.code, step_id: event.step_id };
      return { ...shared, about: run_id, page: `/runs/${run_id}`, data: { ...data, ...failure } };
    }
    const { approval_id } = event;
    const request = event.type === 'ApprovalRequested' ? event : await requestOf(approval_id, commit, env);
    if (!request) return undefined;
    const gate = gateFacts(request, event, commit);
    return { ...shared, about: approval_id, page: `/approvals/${approval_id}`, data: { ...data, ...gate } };
  },
};

type ApprovalRequest = RunEventOf<'ApprovalRequested'>;

async function requestOf(
  id: string,
  run: StreamHead,
  env: Environment,
): Promise<ApprovalRequest | undefined> {
  for await (const commits of pagesOf(env, run, 0)) {
    for (const event of commits.flatMap((commit) => eventsOf(runStream, commit)))
      if (event.type === 'ApprovalRequested' && event.approval_id === id) return event;
  }
  return undefined;
}

function gateFacts(request: ApprovalRequest, event: RunEvent, commit: Commit): JsonObject {
  const { approval_id, node, message, min_approvals, expires_at_ms } = request;
  const { approvers } = event.type === 'ApprovalEscalated' ? event : request;
  const expires_at = expires_at_ms === null ? null : isoTime(expires_at_ms);
  const facts = { approval_id, node, message, approvers, min_approvals, expires_at };
  if (event.type !== 'ApprovalDecided') return facts;
  const [status = 'pending'] = eventsOf(runStream, commit).flatMap((each) =>
    each.type === 'ApprovalClosed' && each.approval_id === approval_id ? each.status : [],
  );
  return {
    ...facts,
    decision: event.decision,
    option: event.option ?? null,
    decided_by: commit.actor.principal,
    status,
  };
}

const teamSource: Source<TeamEvent> = {
  kind: teamStream,
  types: { BudgetWarned: 'team.budget_warning' },
  factsOf(event) {
    if (event.type !== 'BudgetWarned') return undefined;
    const { team, percent, spent_usd, budget } = event;
    return { about: team, team, page: '/usage', data: { percent, spent_usd, ...budget } };
  },
};

const firingSource: Source<FiringEvent> = {
  kind: firingStream,
  types: { TriggerFired: 'trigger.failed' },
  factsOf(event, { traceparent }) {
    if (event.type !== 'TriggerFired' || event.outcome !== 'failed') return undefined;
    const { trigger, harness_key, team, source, code = null, reason } = event;
    const data = { trigger, harness_key, source, error_code: code, reason };
    return { about: trigger, team, traceparent, page: `/triggers/${trigger}`, data };
  },
};

export const sources = [runSource, teamSource, firingSource] as Source[];
