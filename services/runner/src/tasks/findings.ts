import {
  type Arguments,
  finishTask,
  isRefusal,
  jsonBytes,
  limits,
  randomHex,
  releaseTask,
  type TaskFindings,
  type TaskOrder,
} from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import { insist } from '../connection/connection.ts';
import type { ExecutorResult, ExecutorUsage } from '../executors/index.ts';
import type { Runner } from '../runner.ts';
import { readDeclared, splitDeclaration, type TaskChanges } from '../workspace/index.ts';

const PATH_LISTS = ['changed_files', 'ignored_changes', 'index_changes', 'later_changes'] as const;

type Stored = TaskFindings['artifacts'][number];

export async function store(
  { connection, stopping }: Runner,
  name: string,
  content: Uint8Array,
): Promise<Stored> {
  const artifact = {
    name: name.replace(/[\p{Cc}\p{Cs}]/gu, '?').slice(-200),
    idempotency_key: randomHex(16),
  };
  const { artifact_id, sha256 } = await insist(() => connection.upload(artifact, content), stopping.closed);
  return { artifact_id, name, size: content.length, sha256: sha256 ?? '' };
}

/** A file that cannot be stored costs a warning, not the task's result. */
async function storeOrWarn(
  runner: Runner,
  findings: TaskFindings,
  name: string,
  content: Uint8Array,
): Promise<Stored | undefined> {
  try {
    return await store(runner, name, content);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    findings.warnings.push(`${name} was not stored. ${error.message}`);
    return undefined;
  }
}

export function noteUsage(findings: TaskFindings, usage: ExecutorUsage): void {
  const { model = findings.model, cost_usd = null, ...counts } = usage;
  findings.model = model;
  findings.usage = { ...counts, tokens: counts.input_tokens + counts.output_tokens, cost_usd };
}

export async function noteAnswer(
  runner: Runner,
  findings: TaskFindings,
  result: ExecutorResult,
  folder: string,
): Promise<void> {
  const { summary, declared, problem } = splitDeclaration(result.summary);
  findings.summary = summary;
  findings.risk_flags.push(...result.risk_flags);
  if (problem) findings.warnings.push(problem);
  if (result.usage) noteUsage(findings, result.usage);
  if (result.usage && result.isUsagePartial) findings.risk_flags.push('usage_partial');
  if (result.usageProblem) findings.warnings.push(result.usageProblem);
  for await (const file of readDeclared(folder, declared, runner.sandbox.hiddenPaths)) {
    if ('problem' in file) findings.warnings.push(`${file.name} was not stored. ${file.problem}`);
    const stored = 'content' in file && (await storeOrWarn(runner, findings, file.name, file.content));
    if (stored) findings.artifacts.push(stored);
  }
}

export async function noteChanges(
  runner: Runner,
  findings: TaskFindings,
  changes: TaskChanges,
  { agent, mode }: Pick<TaskOrder, 'agent' | 'mode'>,
): Promise<void> {
  // After a restart the executor may be gone from the config, and with it the knowledge of its secrets.
  const executor = runner.executors.get(agent);
  noteGit(findings, changes, (text) => executor?.redact(text) ?? '');
  findings.later_changes = firstPaths(changes.later_changes);
  findings.changed_files = firstPaths(changes.changed_files);
  findings.ignored_changes = firstPaths(changes.ignored_changes);
  findings.diff_summary = { ...changes.diff_summary, files: changes.changed_files.length };
  const changed = changes.changed_files.length + changes.ignored_changes.length;
  if (mode === 'read-only' && changed > 0) findings.risk_flags.push('workspace_changed_during_read_only');
  if (PATH_LISTS.some((list) => findings[list].length < changes[list].length)) {
    findings.risk_flags.push('changed_files_truncated');
  }
  if (changes.patch_truncated) findings.risk_flags.push('change_set_truncated');
  if (changes.patch === '' || !executor) return;
  findings.change_set =
    (await storeOrWarn(runner, findings, 'changes.patch', Buffer.from(executor.redact(changes.patch))))
      ?.artifact_id ?? null;
}

function noteGit(findings: TaskFindings, changes: TaskChanges, redact: (text: string) => string): void {
  const { commits, ref_changes } = changes;
  const { max } = limits.task_git_entries;
  findings.index_changes = firstPaths(changes.index_changes);
  findings.commits = commits.slice(0, max).map((commit) => ({ ...commit, subject: redact(commit.subject) }));
  findings.ref_changes = ref_changes.slice(0, max);
  findings.warnings.push(...changes.warnings);
  if (commits.length > max || ref_changes.length > max) findings.risk_flags.push('git_history_truncated');
}

/** Reports a task's end, or without one gives the task back. Resolves to false if Synod could not be told. */
export async function deliver(
  { connection, stopping }: Runner,
  log: Logger,
  lease_token: string,
  end: Omit<Arguments<typeof finishTask>, 'lease_token'> | undefined,
): Promise<boolean> {
  const send = (): Promise<unknown> =>
    end
      ? connection.call(finishTask, { lease_token, ...end })
      : connection.call(releaseTask, { lease_token });
  try {
    await insist(send, stopping.closed);
    return true;
  } catch (error) {
    if (!isRefusal(error, 'lease.lost', 'unavailable', 'auth.required')) throw error;
    if (end) log.warn({ reason: error.message }, "A task's end could not be reported");
    return error.code === 'lease.lost';
  }
}

export function firstPaths(paths: string[]): string[] {
  let bytes = 0;
  const over = paths.findIndex((path) => {
    bytes += jsonBytes(path) + 1;
    return bytes > limits.task_path_bytes.max;
  });
  return over === -1 ? paths : paths.slice(0, over);
}
