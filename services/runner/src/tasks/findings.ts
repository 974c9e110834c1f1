import { isRefusal, jsonBytes, limits, randomHex, type TaskFindings, type TaskMode } from '@synod/contracts';
import { insist } from '../connection/connection.ts';
import type { ExecutorResult } from '../executors/index.ts';
import type { Runner } from '../runner.ts';
import { readDeclared, splitDeclaration, type TaskChanges } from '../workspace/index.ts';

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
  if (result.usage) {
    const { model = findings.model, cost_usd = null, ...counts } = result.usage;
    findings.model = model;
    findings.usage = { ...counts, tokens: counts.input_tokens + counts.output_tokens, cost_usd };
  }
  for await (const file of readDeclared(folder, declared)) {
    if ('problem' in file) findings.warnings.push(`${file.name} was not stored. ${file.problem}`);
    const stored = 'content' in file && (await storeOrWarn(runner, findings, file.name, file.content));
    if (stored) findings.artifacts.push(stored);
  }
}

export async function noteChanges(
  runner: Runner,
  findings: TaskFindings,
  changes: TaskChanges,
  mode: TaskMode,
): Promise<void> {
  findings.changed_files = firstPaths(changes.changed_files);
  findings.ignored_changes = firstPaths(changes.ignored_changes);
  findings.diff_summary = { ...changes.diff_summary, files: changes.changed_files.length };
  const changed = changes.changed_files.length + changes.ignored_changes.length;
  if (mode === 'read-only' && changed > 0) findings.risk_flags.push('workspace_changed_during_read_only');
  if (findings.changed_files.length + findings.ignored_changes.length < changed) {
    findings.risk_flags.push('changed_files_truncated');
  }
  if (changes.patch_truncated) findings.risk_flags.push('change_set_truncated');
  if (changes.patch === '') return;
  findings.change_set =
    (await storeOrWarn(runner, findings, 'changes.patch', Buffer.from(changes.patch)))?.artifact_id ?? null;
}

export function firstPaths(paths: string[]): string[] {
  let bytes = 0;
  const over = paths.findIndex((path) => {
    bytes += jsonBytes(path) + 1;
    return bytes > limits.task_path_bytes.max;
  });
  return over === -1 ? paths : paths.slice(0, over);
}
