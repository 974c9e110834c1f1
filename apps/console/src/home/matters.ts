import {
  isNamedApprover,
  type RunRow,
  type RunStatus,
  type SessionSummary,
  type TaskStatus,
  type TaskSummary,
} from '@synod/contracts';
import { useCaller, useMayCall } from '../api/caller.tsx';
import type { Answer, Args, OperationKey } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { titleOf } from '../runs/run-link.tsx';
import { nameOf as sessionName } from '../sessions/sessions-page.tsx';
import { counted, shortId, taskName, words } from '../text/format.ts';

/** Something on the home page. */
export interface Matter {
  href: string;
  title: string;
  detail: string;
  status: string;
  at?: string;
}

/** The matters that one read gives. */
export interface Source {
  /** Undefined until it has been read. */
  matters: Matter[] | undefined;
  /** The list goes on past what was read, and may hold more matters. */
  isPartial: boolean;
  error: Error | null;
  /** The list that has them all. */
  all: [label: string, href: string];
}

const READ = 50;
const RECENT_MS = 24 * 3600_000;
const RUNNERS_MS = 15_000;
/** This page reads a dozen lists, so in a busy organisation it takes its time. */
const GAP_MS = 2500;

/** What the person may not read gives no matters. */
function useSource<Key extends OperationKey>(
  key: Key,
  args: Args<Key>,
  all: Source['all'],
  mattersOf: (answer: Answer<Key>) => Matter[],
): Source {
  const enabled = useMayCall()(key);
  const { data, error } = useRead(key, args, { enabled, live: true, everyMs: RUNNERS_MS, gapMs: GAP_MS });
  const isPartial = !!(data as { next_cursor?: string | null } | undefined)?.next_cursor;
  return { isPartial, matters: enabled ? data && mattersOf(data) : [], error: data ? null : error, all };
}

const isRecent = ({ ended_at }: { ended_at: string | null }): boolean =>
  ended_at === null || Date.now() - Date.parse(ended_at) < RECENT_MS;

function runMatter(run: RunRow): Matter {
  const detail = run.error?.message ?? `Run of ${run.harness_key} · ${words(run.status)}`;
  return {
    href: `/runs/${run.run_id}`,
    title: titleOf(run),
    detail,
    status: run.status,
    at: run.ended_at ?? run.created_at,
  };
}

function taskMatter(task: TaskSummary): Matter {
  const { run_id, agent, runner, status, ended_at, created_at } = task;
  const detail = `Task for ${agent}${runner ? ` on ${runner}` : ''} · ${words(status)}`;
  return { href: `/tasks/${run_id}`, title: taskName(task), detail, status, at: ended_at ?? created_at };
}

function useRuns(status: RunStatus, label: string): Source {
  return useSource('listRuns', { status, limit: READ }, [label, `/runs?status=${status}`], ({ runs }) =>
    runs.filter(isRecent).map(runMatter),
  );
}

function useTasks(status: TaskStatus): Source {
  const all: Source['all'] = [`${words(status)} tasks`, `/tasks?status=${status}`];
  return useSource('listSubagentRuns', { status, limit: READ }, all, ({ runs }) =>
    runs.filter((task) => isRecent(task) && !task.reverted_at).map(taskMatter),
  );
}

function useSessions(details: Partial<Record<SessionSummary['state'], string>>): Source {
  return useSource('listSessions', { limit: READ }, ['Sessions', '/sessions'], ({ sessions }) =>
    sessions.flatMap((one) => {
      const detail = details[one.state];
      if (!detail) return [];
      return {
        href: `/sessions/${one.session}`,
        title: sessionName(one),
        detail,
        status: one.state,
        at: one.last_at,
      };
    }),
  );
}

function usePlans(status: 'draft' | 'confirmed', isMine: boolean): Source {
  return useSource('listTaskPlans', { status, limit: READ }, ['Board', '/board'], ({ task_plans }) =>
    (isMine ? task_plans : []).map(({ node_count, created_by, updated_at }) => ({
      href: '/board',
      title: `A plan of ${counted(node_count, 'node')} by ${created_by}`,
      detail: `Waits to be ${status === 'draft' ? 'confirmed' : 'put on the board'}`,
      status: 'pending',
      at: updated_at,
    })),
  );
}

export function useNeeds(): Source[] {
  const mayCall = useMayCall();
  const me = useCaller();
  const approvals = useSource(
    'listApprovals',
    { status: 'pending', limit: READ },
    ['Approvals', '/approvals'],
    (page) =>
      page.approvals
        .filter((one) => me && mayCall('decideApproval') && isNamedApprover(one, me))
        .filter(({ decisions }) => !decisions.some(({ decided_by }) => decided_by === me?.principal))
        .map((one) => ({
          href: `/approvals/${one.approval_id}`,
          title: one.message,
          detail: `Approval at ${one.node} · ${one.run_title || `${one.harness_key} ${shortId(one.run_id)}`}`,
          status: 'pending',
          at: one.requested_at,
        })),
  );
  return [
    approvals,
    useSessions({ ASKING: 'Its agent asks for approval', QUESTIONING: 'Its agent has a question' }),
    usePlans('draft', mayCall('confirmTaskPlan')),
    usePlans('confirmed', mayCall('applyTaskPlan')),
  ];
}

export function useBroken(): Source[] {
  const machines = useSource('getServerStatus', {}, ['Runners', '/runners'], (status) => {
    const offline = (title: string, detail: string, at?: string): Matter => ({
      href: '/runners',
      title,
      detail,
      status: 'offline',
      at,
    });
    return [
      ...status.services
        .filter(({ live }) => !live)
        .map(({ name }) => offline(name, 'This service does not answer')),
      ...status.offline_runners.map(({ name, last_seen_at }) =>
        offline(name, 'This runner is offline', last_seen_at),
      ),
      ...status.runners.flatMap(({ name, responding, sandbox_problem }) => {
        const problem = responding ? sandbox_problem : 'This runner does not answer';
        return problem ? offline(name, problem) : [];
      }),
    ];
  });
  return [machines, useRuns('failed', 'Failed runs'), useTasks('FAILED'), useTasks('INTERRUPTED')];
}

export function useRunning(): Source[] {
  return [
    useRuns('running', 'Running runs'),
    useRuns('waiting_for_agent', 'Runs that wait for an agent'),
    useRuns('waiting_for_user', 'Runs that wait for a person'),
    useRuns('queued', 'Queued runs'),
    useTasks('RUNNING'),
    useTasks('QUEUED'),
    useSessions({ RUNNING: 'Its agent is at work' }),
  ];
}
