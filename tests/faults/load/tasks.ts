import {
  cancelSubagentRun,
  endedTaskStatus,
  eraseTask,
  finishTask,
  getTaskResult,
  isRefusal,
  listSubagentRuns,
  need,
  noFindings,
  releaseTask,
  renewTask,
  runSubagent,
  startTask,
  type TaskStatus,
} from '@synod/contracts';
import { pause } from '@synod/eventing';
import type { Load } from '../trial/activity.ts';
import { spending } from '../trial/journal.ts';
import { breaking, type Violation } from '../trial/rules.ts';
import { eachOf, everyPage, unless } from '../trial/subject.ts';
import { checkBytesAreGone } from './erasures.ts';
import { FOLDER, ScriptedRunner } from './runner.ts';

const SCRIPTED = { agent: 'scribe', project: 'books' };
const SECRET = 'a-secret-of-a-task-that-is-erased';

/** A real runner, whose agent answers with a prompt's last line. */
export interface RealRunner {
  offers: { agent: string; project: string };
  /** That line, for each time that the agent was started. */
  starts(): string[];
}

export interface ToldTask {
  run_id: string;
  /** It is the prompt, and the answer too. */
  name: string;
  /** How often an agent was started for it. */
  starts: number;
  /** Its runner's report was acknowledged. */
  isReported: boolean;
  isErased: boolean;
}

export interface FoundTask {
  status: TaskStatus;
  summary: string;
}

/** A task's agent starts at most once, and the task ends with that agent's answer. `listed` is its status in the list. */
export function checkTask(
  { run_id, name, starts, isReported, isErased }: ToldTask,
  found: FoundTask | undefined,
  listed: TaskStatus | undefined,
): Violation[] {
  const twice = breaking('tasks', [starts > 1 && `The agent of ${run_id} was started ${starts} times.`]);
  if (isErased)
    return [
      ...twice,
      ...breaking('erasure', [(found ?? listed) !== undefined && `The erased ${run_id} still shows.`]),
    ];
  if (!found) return breaking('nothing lost', [`${run_id} cannot be found.`]);
  const { status, summary } = found;
  return [
    ...twice,
    ...breaking('tasks', [
      !endedTaskStatus.safeParse(status).success && `${run_id} is still ${status}.`,
      status === 'COMPLETED' &&
        (starts === 0 || summary !== name) &&
        `${run_id} completed without its agent's answer.`,
    ]),
    ...breaking('nothing lost', [isReported && summary !== name && `The report of ${run_id} is not stored.`]),
    ...breaking('views', [listed !== status && `${run_id} is ${status}, and listed as ${listed}.`]),
  ];
}

export interface TasksPlan {
  /** The share of tasks that are erased as soon as they have ended. */
  erased: number;
  /** It gets every other task. */
  real?: RealRunner;
}

/** Delegates who hand out tasks and cancel some, and a runner that gives them back, vanishes and reports late. */
export function tasks({ erased, real }: TasksPlan): Load {
  return async (scene) => {
    const { admin } = scene;
    const { clock, random } = scene.subject;
    const delegate = await scene.clientOf('delegate');
    const runner = await ScriptedRunner.register(scene, 'desk', {
      executors: [SCRIPTED.agent],
      projects: [
        {
          name: SCRIPTED.project,
          workspace: FOLDER,
          repo: null,
          default_executor: null,
          allow_commands: false,
        },
      ],
    });
    const queued = new Map<string, { name: string; isErased: boolean }>();
    const starts: string[] = [];
    const reported = new Set<string>();
    let asked = 0;

    /** A runner that has been away for long is not known, until it is back. */
    async function queue(offers: RealRunner['offers'], words: string): Promise<string> {
      const name = `${words}-${asked++}`;
      const args = { ...offers, prompt: name, task_name: name, idempotency_key: name };
      const answer = await scene.patience().until(
        () => delegate.call(runSubagent, args).catch((error: Error) => error),
        (seen) => !isRefusal(seen, 'runner.unavailable', 'executor.unavailable', 'not_found'),
      );
      if (answer instanceof Error) throw answer;
      queued.set(answer.run_id, { name, isErased: words === SECRET });
      return answer.run_id;
    }

    async function ask(offers: RealRunner['offers']): Promise<void> {
      const isErased = random.chance(erased);
      const run_id = await queue(offers, isErased ? SECRET : 'task');
      await pause(clock, random.between(0, 2000));
      if (random.chance(0.2)) await delegate.call(cancelSubagentRun, { run_id });
      if (!isErased) return;
      // A repeat finds it erased by the try whose answer was lost.
      await scene.patience().until(
        () =>
          admin
            .call(eraseTask, { run_id })
            .catch((error: Error) => unless('not_found', 'state.conflict')(error) ?? error),
        (seen) => !isRefusal(seen, 'state.conflict'),
      );
    }

    async function work(): Promise<void> {
      const job = await runner.claim([
        need.runner(runner.id),
        need.executor(SCRIPTED.agent),
        need.project(SCRIPTED.project),
      ]);
      const habit = random.between(1, 10);
      if (!job || habit === 1) return;
      const { lease_token } = job;
      const summary = String(job.order.prompt);
      if (habit === 2) return void (await runner.client.call(releaseTask, { lease_token }));
      await runner.client.call(startTask, { lease_token, workspace_path: FOLDER });
      starts.push(summary);
      if (habit === 3) return;
      if (habit === 4) await pause(clock, random.between(2000, 6000));
      else await runner.client.call(renewTask, { lease_token, wait_ms: random.between(0, 300) });
      await spending(scene.journal.spendOf(SCRIPTED.agent, job.id), random.between(1, 100), (tokens) => {
        const usage = { tokens, input_tokens: tokens, output_tokens: 0, cost_usd: null, estimated: false };
        return runner.client.call(finishTask, {
          lease_token,
          status: 'COMPLETED',
          changes_known: true,
          findings: { ...noFindings(), summary, usage },
          logs: { stdout: summary, stderr: '', executor_log: '' },
        });
      });
      reported.add(summary);
    }

    async function find(run_id: string): Promise<FoundTask | undefined> {
      const result = await admin.call(getTaskResult, { run_id }).catch(unless('not_found'));
      return result && { status: result.status, summary: result.summary.trim() };
    }

    async function inspectAll(): Promise<Violation[]> {
      const listed = new Map(
        await everyPage(
          (paging) => admin.call(listSubagentRuns, paging),
          ({ runs }) => runs.map(({ run_id, status }) => [run_id, status] as const),
        ),
      );
      const violations = breaking(
        'one result',
        [...listed.keys()].map((id) => !queued.has(id) && `Nobody was told of the task ${id}.`),
      );
      const ofEach = await eachOf(queued, async ([run_id, { name, isErased }]) => {
        const isReported = reported.has(name);
        const found = await find(run_id);
        const started = [...starts, ...(real?.starts() ?? [])].filter((each) => each === name);
        const told = { run_id, name, isErased, isReported, starts: started.length };
        return checkTask(told, found, listed.get(run_id));
      });
      return [...violations, ...ofEach.flat()];
    }

    /** On a starved machine even a sound runner loses a lease now and then, so it gets one task after another. */
    async function checkRunner(offers: RealRunner['offers']): Promise<Violation[]> {
      const last = await scene.patience().until(
        async () => {
          const run_id = await queue(offers, 'last');
          return scene.patience().until(
            () => find(run_id),
            (seen) => !seen || endedTaskStatus.safeParse(seen.status).success,
          );
        },
        (seen) => seen?.status === 'COMPLETED',
      );
      return breaking('runners', [
        last?.status !== 'COMPLETED' && `The runner's last task is ${last?.status}.`,
      ]);
    }

    const serve = (): Promise<void> => work().catch(unless('lease.lost'));
    return {
      asking: [SCRIPTED, real?.offers ?? SCRIPTED].map((offers) => () => ask(offers)),
      serving: [() => runner.listen(), serve, serve],
      settle: async () => [
        ...(real ? await checkRunner(real.offers) : []),
        ...(await scene.patience().until(inspectAll, (violations) => violations.length === 0)),
      ],
      check: () => checkBytesAreGone(scene, SECRET),
      counts: () => ({
        tasks: queued.size,
        'tasks erased': [...queued.values()].filter(({ isErased }) => isErased).length,
      }),
    };
  };
}
