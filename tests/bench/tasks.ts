import { setTimeout as sleep } from 'node:timers/promises';
import { getTaskResult, getTaskStatus, runSubagent } from '@synod/contracts';
import { scriptExecutor } from '../support/runner.ts';
import type { Caller } from './caller.ts';
import { fill } from './files.ts';
import { quantile, shown, table } from './report.ts';
import { peakResidentMiB } from './resources.ts';
import { withRunner } from './runner.ts';
import type { Scenario } from './scenario.ts';
import { onStage } from './stage.ts';

const SMALL_FILES = 100;
/** A file changed this shortly before a snapshot is read again by the next, as in no settled workspace. */
const SETTLE_MS = 2000;

/** `edit` takes a few milliseconds itself, so the whole time of its task counts as overhead. */
const executors = { edit: { command: ['sh', '-c', 'echo line >> edited.txt'] }, script: scriptExecutor };

export const scenario: Scenario<'tasks' | 'files' | 'megabytes'> = {
  sizes: { tasks: 10, files: 50_000, megabytes: 500 },
  run: ({ tasks, files, megabytes }) =>
    onStage((stage) =>
      withRunner(stage, { executors }, async (runner) => {
        const peak = (): string => shown(peakResidentMiB(runner.process.pid ?? 0), 0);
        const delegate = await stage.callerWith('delegate');
        const floodMs = await flood(delegate, runner.workspace(), megabytes);
        const rows = [[`An agent prints ${megabytes} MB`, shown(floodMs, 0), '-', '-', peak()]];
        for (const count of [SMALL_FILES, files]) {
          const [first, ...warm] = await edit(delegate, await filled(runner.workspace(), count), tasks + 1);
          const times = [first, quantile(warm, 0.5), Math.max(...warm)].map((ms) => shown(ms, 0));
          rows.push([`One edit among ${count} files`, ...times, peak()]);
        }
        const headings = [
          'Task',
          'First, ms',
          'Warm p50, ms',
          'Warm worst, ms',
          "Runner's peak RSS so far, MiB",
        ];
        return `From run_subagent to its result, one task at a time, ${tasks} of them warm.\n\n${table(headings, rows)}`;
      }),
    ),
};

async function filled(workspace: string, files: number): Promise<string> {
  fill(workspace, files);
  await sleep(SETTLE_MS);
  return workspace;
}

async function edit(delegate: Caller, workspace: string, tasks: number): Promise<number[]> {
  const timesMs: number[] = [];
  const task = { prompt: 'Edit.', agent: 'edit', workspace, mode: 'workspace-write' } as const;
  while (timesMs.length < tasks) {
    const startMs = performance.now();
    const result = await delegate.call(runSubagent, { ...task, wait_for_result: true });
    timesMs.push(performance.now() - startMs);
    const isExact = result.changed_files?.join() === 'edited.txt' && result.diff_summary?.additions === 1;
    if (result.status !== 'COMPLETED' || !isExact) throw new Error(`A task gave ${JSON.stringify(result)}`);
  }
  return timesMs;
}

async function flood(delegate: Caller, workspace: string, megabytes: number): Promise<number> {
  const prompt = `
    const megabyte = ('x'.repeat(99) + '\\n').repeat(10000);
    const print = (left) => process.stdout.write(left > 0 ? megabyte : 'The end.', () => left > 0 && print(left - 1));
    print(${megabytes});`;
  const startMs = performance.now();
  const { run_id } = await delegate.call(runSubagent, { prompt, agent: 'script', workspace });
  while (!(await delegate.call(getTaskStatus, { run_id, wait_ms: 50_000 })).is_terminal);
  const tookMs = performance.now() - startMs;
  const { status, error, stdout } = await delegate.call(getTaskResult, { run_id, include_output: true });
  if (status === 'COMPLETED' && stdout?.trimEnd().endsWith('The end.')) return tookMs;
  throw new Error(`The printing task is ${status}, without the end of its output. ${error?.message ?? ''}`);
}
