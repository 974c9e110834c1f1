import { runSubagent, type SandboxMode, sandboxModes } from '@synod/contracts';
import { quantile, shown, table } from './report.ts';
import { withRunner } from './runner.ts';
import type { Scenario } from './scenario.ts';
import { onStage, type Stage } from './stage.ts';

/** With a key, `strict` also does its part for a model over TLS. Nothing calls that address. */
const env = { ANTHROPIC_API_KEY: 'dummy-key', ANTHROPIC_BASE_URL: 'https://localhost:9443' };
const executors = { edit: { command: ['sh', '-c', 'echo line >> edited.txt'], env } };

export const scenario: Scenario<'tasks'> = {
  sizes: { tasks: 30 },
  run: ({ tasks }) =>
    onStage(async (stage) => {
      const rows: string[][] = [];
      let unconfinedMs: number | undefined;
      for (const mode of sandboxModes) {
        const [first, ...warm] = await timeTasks(stage, mode, tasks + 1);
        const median = quantile(warm, 0.5);
        unconfinedMs ??= median;
        rows.push([
          mode,
          ...[first, median, quantile(warm, 0.9), median - unconfinedMs].map((ms) => shown(ms, 0)),
        ]);
      }
      const headings = ['Sandbox', 'First, ms', 'Warm p50, ms', 'Warm p90, ms', 'Added at p50, ms'];
      return `From run_subagent to its result, one task at a time, ${tasks} of them warm.\n\n${table(headings, rows)}`;
    }),
};

function timeTasks(stage: Stage, sandbox: SandboxMode, tasks: number): Promise<number[]> {
  return withRunner(stage, { name: sandbox, executors, sandbox }, async (runner) => {
    const delegate = await stage.callerWith('delegate');
    const task = {
      prompt: 'Edit.',
      agent: 'edit',
      workspace: runner.workspace(),
      mode: 'workspace-write',
    } as const;
    const timesMs: number[] = [];
    while (timesMs.length < tasks) {
      const startMs = performance.now();
      const result = await delegate.call(runSubagent, { ...task, wait_for_result: true });
      timesMs.push(performance.now() - startMs);
      if (result.changed_files?.join() !== 'edited.txt')
        throw new Error(`A task gave ${JSON.stringify(result)}`);
    }
    // It signs off, so that the next mode's tasks do not ask it for their folder.
    await runner.process.stop('SIGTERM');
    return timesMs;
  });
}
