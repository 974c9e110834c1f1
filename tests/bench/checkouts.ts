import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { applyHarness, getRun, listEvents, startRun } from '@synod/contracts';
import type { Caller } from './caller.ts';
import { fill } from './files.ts';
import { quantile, shown, table } from './report.ts';
import { withRunner } from './runner.ts';
import type { Scenario } from './scenario.ts';
import { onStage } from './stage.ts';

const SMALL = { files: 100, tags: 10 };
const executors = { edit: { command: ['sh', '-c', 'echo line >> edited.txt; /bin/date +%s%3N'] } };
const projects = { small: { workspace: 'work/small' }, large: { workspace: 'work/large' } };
const document = {
  key: 'edit',
  roles: { coder: { executor: { agent: 'edit', mode: 'workspace-write' } } },
  nodes: { write: { type: 'agent_task', role: 'coder' }, done: { type: 'end' } },
  edges: [{ from: 'write', to: 'done' }],
};

interface Timing {
  toAgentMs: number;
  toEndMs: number;
}

export const scenario: Scenario<'runs' | 'files' | 'tags'> = {
  sizes: { runs: 7, files: 50_000, tags: 1000 },
  run: ({ runs, ...large }) =>
    onStage((stage) =>
      withRunner(stage, { executors, projects, slots: 1 }, async (runner) => {
        const admin = await stage.callerWith('admin');
        await admin.call(applyHarness, { document });
        const rows: string[][] = [];
        for (const [project, size] of Object.entries({ small: SMALL, large })) {
          makeRepository(join(runner.root, project), size);
          const timings: Timing[] = [];
          while (timings.length <= runs) timings.push(await timeRun(admin, project));
          const [first, ...warm] = timings;
          const median = (part: keyof Timing): number =>
            quantile(
              warm.map((timing) => timing[part]),
              0.5,
            );
          const times = [first?.toEndMs, median('toAgentMs'), median('toEndMs')].map((ms) => shown(ms, 0));
          rows.push([`${size.files} files, ${size.tags} tags`, ...times]);
        }
        const headings = [
          'Repository',
          'First run, ms',
          'Warm p50 to the agent, ms',
          'Warm p50 to the end, ms',
        ];
        return `A run of one step that edits one file, from its claim, ${runs} times warm.\n\n${table(headings, rows)}`;
      }),
    ),
};

function makeRepository(folder: string, { files, tags }: typeof SMALL): void {
  fill(folder, files);
  const config = ['user.name=Bench', 'user.email=bench@example.com', 'gc.auto=0'].flatMap((pair) => [
    '-c',
    pair,
  ]);
  const git = (args: string[], input = ''): unknown =>
    execFileSync('git', [...config, ...args], { cwd: folder, env: { PATH: process.env.PATH }, input });
  git(['init', '--quiet', '--initial-branch=main']);
  git(['add', '.']);
  git(['commit', '--quiet', '--message', 'Start']);
  const releases = Array.from({ length: tags }, (_, tag) => {
    const who = `Bench <bench@example.com> ${tag} +0000`;
    return `commit refs/heads/releases\ncommitter ${who}\ndata 0\n${tag === 0 ? 'from main\n' : ''}\ntag v${tag}\nfrom refs/heads/releases\ntagger ${who}\ndata 0\n`;
  });
  git(['fast-import', '--quiet'], releases.join(''));
  git(['gc', '--quiet']);
}

/** The runner's one slot is free once it has removed the last checkout, so a run is timed from its claim. */
async function timeRun(admin: Caller, project: string): Promise<Timing> {
  const { run_id } = await admin.call(startRun, { harness_id: 'edit', workspace: { project } });
  let run = await admin.call(getRun, { run_id, wait_ms: 50_000 });
  while (run.ended_at === null) run = await admin.call(getRun, { run_id, wait_ms: 50_000 });
  const { summary, changed_files } = (run.output ?? {}) as { summary?: string; changed_files?: string[] };
  if (changed_files?.join() !== 'edited.txt') throw new Error(`A run gave ${JSON.stringify(run)}`);
  const { events } = await admin.call(listEvents, { run_id });
  const claimedAtMs = Date.parse(events.find(({ type }) => type === 'LeaseGranted')?.at ?? '');
  return { toAgentMs: Number(summary) - claimedAtMs, toEndMs: Date.parse(run.ended_at) - claimedAtMs };
}
