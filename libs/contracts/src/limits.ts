import { Refusal } from './errors.ts';
import { type Json, nestsDeeperThan } from './json.ts';

const KiB = 1024;
const MiB = 1024 * KiB;

/** Every fixed limit, with its reason. Whatever stays within them works on both backings. */
export const limits = {
  request_bytes: { max: 4 * MiB, reason: 'A request is parsed whole, in memory.' },
  payload_bytes: {
    max: MiB,
    reason: "A run's input and an agent's output are stored in events and handed to other agents.",
  },
  nesting_levels: { max: 64, reason: 'Schemas, expressions and digests walk a value recursively.' },
  document_bytes: { max: MiB, reason: 'Each run stores its own copy of the harness document.' },
  document_pieces: {
    max: 200_000,
    reason: 'Each key, value, mark, indent and line end of a harness file takes time to read.',
  },
  validation_cost: {
    max: 1_000_000,
    reason: "A harness's schemas, patterns and expressions are compiled in one go, while other calls wait.",
  },
  nodes: { max: 500, reason: 'The graph is examined after every step.' },
  edges: { max: 5000, reason: 'The graph is examined after every step.' },
  roles: { max: 500, reason: 'No harness has more nodes to give them to.' },
  seats: { max: 100, reason: 'Every seat reads what all the others have said.' },
  seat_contributions: { max: 200, reason: 'Every seat reads what all the others have said.' },
  deliberation_bytes: { max: 8 * MiB, reason: 'A seat is handed the whole deliberation in one answer.' },
  context_bytes: {
    max: 8 * MiB,
    reason: "A claim's context comes in one answer; work.read_context reads the rest in pages.",
  },
  run_view_steps: {
    max: 1000,
    reason: "A run's view comes in one answer; council.list_steps has every step.",
  },
  proposals: { max: 300, reason: 'A ranked vote compares every pair of proposals along every path.' },
  item_approvals: { max: 100, reason: "Each one asks for a person's time." },
  bulk_targets: {
    max: 1000,
    reason: 'A call that steers many runs or approvals answers once it has tried them all.',
  },
  labels: { max: 20, reason: "Each of a run's labels has an entry in the index of the runs." },
  label_chars: { max: 256, reason: "A label's value is in every row that lists its run." },
  artifact_bytes: { max: 25 * MiB, reason: 'Agents and runners read an artifact whole.' },
  plan_nodes: { max: 1000, reason: 'A plan is checked and applied in one go.' },
  node_dependencies: { max: 100, reason: 'Each is looked at to tell whether a board node is ready.' },
  teams: { max: 10_000, reason: 'The settings of all teams are held in memory together.' },
  board_nodes: { max: 100_000, reason: 'Only open nodes count. Mark some done or cancelled to make room.' },
  schema_cost: { max: 16_000_000, reason: 'A value is checked against its schema in one go.' },
  expression_cost: {
    max: 5_000_000,
    reason: 'An expression is evaluated in one go, while the other runs on its replica wait.',
  },
  run_work_items: { max: 10_000, reason: "A run's state is held in memory while it moves." },
  step_children: { max: 10_000, reason: "A step's children are held in memory while its run moves." },
  run_children: { max: 50_000, reason: "A run's children are held in memory while it moves." },
  child_output_bytes: { max: 8 * MiB, reason: "A child's output is copied into its parent in one commit." },
  tree_depth: { max: 5, reason: 'It counts the runs above a child. Each level can multiply their number.' },
  tree_harnesses: { max: 200, reason: 'Each is looked up when the root starts.' },
  tree_bytes: { max: 8 * MiB, reason: 'A root stores its own copy of every harness below it.' },
  kept_signals: {
    max: 100,
    reason: 'A signal that comes early is held in memory until a step waits for it.',
  },
  concurrency_key_chars: { max: 1000, reason: 'A key is shown wherever its run waits.' },
  run_retries: { max: 100, reason: 'Each retry may add as many withdrawn work items as a run may have.' },
  run_steps: { max: 50_000, reason: 'A loop that waits for nobody would otherwise never stop.' },
  run_data_bytes: {
    max: 128 * MiB,
    reason: "A run's prompts, outputs and subjects are held in memory while it moves.",
  },
  workspace_files: { max: 500_000, reason: 'A runner lists a workspace in memory before and after a task.' },
  snapshot_file_bytes: {
    max: 50 * MiB,
    reason: 'A larger file is not copied before a task, so it counts as ignored and cannot be reverted.',
  },
  revertible_tasks: { max: 1000, reason: 'A runner keeps what its latest tasks replaced on its own disk.' },
  revertible_bytes: {
    max: 2048 * MiB,
    reason: 'A runner keeps what its latest tasks replaced on its own disk.',
  },
  declared_files: { max: 50, reason: 'Each is uploaded before the task ends.' },
  task_log_bytes: {
    max: 256 * KiB,
    reason: "Of each of a task's three logs, the start and the end are kept.",
  },
  task_path_bytes: {
    max: 512 * KiB,
    reason: "A task's changed paths come in one answer; the rest are only counted.",
  },
  task_git_entries: {
    max: 100,
    reason: "A task's commits and its changed refs come in one answer; git has the rest.",
  },
  session_item_bytes: {
    max: MiB,
    reason: "An item of a session's transcript comes in one answer; a longer one is cut short.",
  },
  session_items: {
    max: 100_000,
    reason: "The index of a session's transcript is held in memory, so a fuller one takes no more prompts.",
  },
  agent_session_id_chars: {
    max: 1000,
    reason: "An agent's own id for a session is stored, and passed back to it.",
  },
  connections: { max: 1000, reason: "An organisation's connections are held in memory." },
  subscriptions: {
    max: 200,
    reason: "Each event is matched against all of its organisation's subscriptions.",
  },
  secret_bytes: { max: 64 * KiB, reason: 'A secret is read at each use, and searched for in each answer.' },
  reply_bytes: { max: 8 * MiB, reason: "Another system's answer is read whole, to take secrets out of it." },
  runner_sessions: { max: 100, reason: 'Each open session is a running agent, though it takes no slot.' },
  report_rows: { max: 50_000, reason: 'A report of usage is sorted and sent in one answer.' },
} as const satisfies Record<string, { max: number; reason: string }>;
export type LimitName = keyof typeof limits;

/** How long a call waits whose caller names no time. Common MCP clients and proxies give up after 60 seconds. */
export const DEFAULT_WAIT_MS = 50_000;
/** The cap on a wait that the caller names, unless the operator lowers it. */
export const DEFAULT_MAX_WAIT_MS = 3_600_000;

/** `subject` names what is too big, such as "The output". */
export function limitExceeded(limit: LimitName, subject: string): Refusal {
  const { max, reason } = limits[limit];
  return new Refusal(
    'limit.exceeded',
    `${subject} passes the limit ${limit} of ${max}.`,
    `${reason} Send less, or split the work.`,
    { limit, max },
  );
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** An escape such as `\u001b` is the longest that JSON makes of a character. */
const MOST_BYTES_PER_UNIT = 6;
/** That of the longest number, which is also room for quotes and a comma. */
const MOST_BYTES_PER_VALUE = 26;

/** At least a value's `jsonBytes`, without writing it out. */
function mostJsonBytes(value: unknown): number {
  let bytes = MOST_BYTES_PER_VALUE;
  if (typeof value === 'string') return bytes + value.length * MOST_BYTES_PER_UNIT;
  if (Array.isArray(value)) for (const element of value) bytes += mostJsonBytes(element);
  else for (const pair of Object.entries(value ?? {})) bytes += mostJsonBytes(pair);
  return bytes;
}

/** Refuses a user's payload that is too deep or too large. */
export function checkPayload(value: Json, subject: string): void {
  if (nestsDeeperThan(value, limits.nesting_levels.max)) throw limitExceeded('nesting_levels', subject);
  const { max } = limits.payload_bytes;
  if (mostJsonBytes(value) > max && jsonBytes(value) > max) throw limitExceeded('payload_bytes', subject);
}
