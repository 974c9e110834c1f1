import { createReadStream, existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { type Exit, LineSplitter } from '../process/index.ts';
import type { Agent, Invocation } from './agent.ts';
import { presentAnswer } from './answer.ts';
import type { Executor, ExecutorResult, ExecutorRun } from './executor.ts';
import { failureOf } from './failure.ts';
import { type ExecutorSetup, Launch, redactFor, runChecked, wasStopped } from './launch.ts';
import { agentModels } from './models.ts';
import { askForShape } from './output-schema.ts';
import type { PriceTable } from './prices.ts';
import { withScratchFolder } from './scratch.ts';
import { Transcript } from './transcript.ts';
import { NOTHING_USED, ownCounts, usageOf } from './usage.ts';

/** How long an agent may stay on after its result, to save its thread. */
const LINGER_MS = 3000;

export function agentExecutor(agent: Agent, setup: ExecutorSetup): Executor {
  return {
    name: setup.name,
    path: setup.path,
    resumes: true,
    run: (asked) =>
      runChecked(setup, asked, (run) => withScratchFolder((scratch) => runAgent(agent, setup, run, scratch))),
    models: agentModels(agent, setup),
    redact: (text) => redactFor(setup, text, agent.vendor),
  };
}

function invocationFor(agent: Agent, run: ExecutorRun, scratch: string): Invocation {
  const { prompt, mode, model, thread, outputSchema: schema } = run;
  const shaped =
    schema && !agent.takesSchema(schema) ? { prompt: askForShape(prompt, schema) } : { prompt, schema };
  return agent.invoke({ ...shaped, mode, model, threadId: thread?.id, scratch });
}

async function runAgent(
  agent: Agent,
  setup: ExecutorSetup,
  run: ExecutorRun,
  scratch: string,
): Promise<ExecutorResult> {
  const invocation = invocationFor(agent, run, scratch);
  for (const [path, content] of Object.entries(invocation.files ?? {})) await writeFile(path, content);
  const launch = new Launch(setup, run, { vendor: agent.vendor, env: invocation.env });
  const { redactor } = launch;
  const transcript = new Transcript(agent, redactor);

  const exit = await follow(launch, invocation, transcript);
  if (invocation.logFile) await readOwnLog(invocation.logFile, launch, transcript);
  await launch.flush();

  const { answer, ending, wasDenied } = transcript;
  const answered = presentAnswer(
    answer,
    ending?.type === 'succeeded' ? ending.output : undefined,
    run,
    redactor,
  );
  answered.risk_flags.push(...agent.risks[run.mode], ...(wasDenied ? (['tools_denied'] as const) : []));
  const known = { ...answered, ...account(agent, transcript, run, setup.prices) };
  if (wasStopped(run)) return { ...known, outcome: 'stopped' };
  const redact = (text: string): string => redactor.text(text);
  const failure = failureOf(agent, { transcript, exit, lastWords: launch.lastWords.text, redact });
  return failure ? { ...known, outcome: 'failed', failure } : { ...known, outcome: 'completed' };
}

/** Resolves to how the agent exited, or to nothing if it had to be ended after its result. */
async function follow(
  launch: Launch,
  { args, input }: Invocation,
  transcript: Transcript,
): Promise<Exit | undefined> {
  const splitter = new LineSplitter();
  const lingering = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const read = (lines: (string | null)[]): Promise<void> =>
    launch.write('executor_log', lines.map((line) => transcript.line(line)).join(''));
  const onStdout = async (text: string): Promise<void> => {
    await read(splitter.push(text));
    if (transcript.ending) timer ??= setTimeout(() => lingering.abort(), LINGER_MS);
  };
  const exit = await launch
    .toEnd({ args, input, onStdout, dismiss: lingering.signal })
    .finally(() => clearTimeout(timer));
  await read(splitter.end());
  return lingering.signal.aborted ? undefined : exit;
}

async function readOwnLog(path: string, launch: Launch, transcript: Transcript): Promise<void> {
  if (!existsSync(path)) return;
  const splitter = new LineSplitter();
  const read = (lines: (string | null)[]): Promise<void> => {
    const notes = lines.map((line) => transcript.plainLine(line ?? '')).join('');
    launch.lastWords.push(notes);
    return launch.write('executor_log', notes);
  };
  for await (const text of createReadStream(path, 'utf8')) await read(splitter.push(text));
  await read(splitter.end());
}

function account(
  agent: Agent,
  { threadId, model, counted }: Transcript,
  run: ExecutorRun,
  prices: PriceTable,
): Pick<ExecutorResult, 'thread' | 'usage'> {
  const before = run.thread?.totals ?? NOTHING_USED;
  const id = threadId ?? run.thread?.id;
  // A run that fails before it has loaded the thread reports zeros, which are not the thread's totals.
  const totals = counted && counted.counts.input_tokens > 0 ? counted.counts : before;
  const thread = id === undefined ? {} : { thread: { id, totals } };
  if (!counted) return thread;
  const counts = ownCounts(counted.counts, before, agent.cumulative);
  return { ...thread, usage: usageOf({ ...counted, counts }, model ?? run.model, prices) };
}
