import { createReadStream, lstatSync } from 'node:fs';
import { type Exit, LineSplitter, StartError } from '../process/index.ts';
import { withScratchFolder } from '../workspace/scratch.ts';
import type { Agent, AgentRequest, Invocation } from './agent.ts';
import { presentAnswer } from './answer.ts';
import type { Executor, ExecutorResult, ExecutorRun } from './executor.ts';
import { failureOf } from './failure.ts';
import { placeFiles } from './files.ts';
import { JournalReader } from './journal.ts';
import {
  type ExecutorSetup,
  environmentFor,
  Launch,
  redactFor,
  risksOf,
  runChecked,
  wasStopped,
} from './launch.ts';
import { pickMcpServers } from './mcp-servers.ts';
import { agentModels } from './models.ts';
import { askForShape } from './output-schema.ts';
import { probeOwnSandbox } from './own-sandbox.ts';
import { Transcript } from './transcript.ts';
import { Tally } from './usage.ts';
import { usageTeller, watching } from './watching.ts';

/** How long an agent may stay on after its result, to save its thread. */
const LINGER_MS = 3000;

export function agentExecutor(agent: Agent, setup: ExecutorSetup): Executor {
  return {
    name: setup.name,
    path: setup.path,
    resumes: true,
    run: (asked) =>
      runChecked(setup, asked, (run) =>
        withScratchFolder((scratch) => runAgent(agent, setup, run, scratch), run.cell?.scratchFolder),
      ),
    probe: (cell, folder) => probeOwnSandbox(agent, setup, cell, folder),
    models: agentModels(agent, setup),
    redact: (text) => redactFor(setup, text, agent.vendor),
  };
}

function invocationFor(
  agent: Agent,
  run: ExecutorRun,
  given: Pick<AgentRequest, 'scratch' | 'environment' | 'mcpServers'>,
): Invocation {
  const { prompt, mode, model, thread, outputSchema: schema } = run;
  const shaped =
    schema && !agent.takesSchema(schema) ? { prompt: askForShape(prompt, schema) } : { prompt, schema };
  const ownSandbox = !run.cell?.replacesOwnSandbox;
  const invocation = agent.invoke({ ...shaped, mode, ownSandbox, model, threadId: thread?.id, ...given });
  const bytes = Buffer.byteLength(invocation.input);
  if (agent.longestInputBytes && bytes > agent.longestInputBytes) {
    throw new StartError(
      `The prompt takes ${bytes} bytes, and ${agent.title} reads only ${agent.longestInputBytes}. Shorten it.`,
    );
  }
  return invocation;
}

async function runAgent(
  agent: Agent,
  setup: ExecutorSetup,
  run: ExecutorRun,
  scratch: string,
): Promise<ExecutorResult> {
  const environment = environmentFor(setup, agent.vendor);
  const mcp = pickMcpServers(setup.config, run.mcpServers ?? []);
  const invocation = invocationFor(agent, run, { scratch, environment, mcpServers: mcp.servers });
  await placeFiles(invocation.files ?? {});
  const launch = new Launch(setup, run, {
    vendor: agent.vendor,
    env: { ...invocation.env, ...mcp.env },
    scratch,
    servers: mcp.servers,
  });
  const { redactor } = launch;
  const tally = new Tally(setup.prices, run.thread?.totals);
  const transcript = new Transcript(agent, redactor, tally);
  const journal = new JournalReader(agent.journal, environment);
  for (const fact of await journal.news(run.thread?.id)) tally.recall(fact);

  const tell = usageTeller(run);
  const exit = await watching(follow(launch, invocation, transcript, run), async () => {
    for (const fact of await journal.news(transcript.threadId)) tally.take(fact);
    tell(tally.usage(transcript.model ?? run.model));
  });
  if (invocation.logFile) await readOwnLog(invocation.logFile, launch, transcript);
  await launch.flush();

  const { answer, ending, wasDenied } = transcript;
  const answered = presentAnswer(
    answer,
    ending?.type === 'succeeded' ? ending.output : undefined,
    run,
    redactor,
  );
  const keepsToMode =
    agent.keepsTo.includes(run.mode) && !(agent.sandboxProbe && run.cell?.replacesOwnSandbox);
  answered.risk_flags.push(...risksOf(run, keepsToMode), ...(wasDenied ? (['tools_denied'] as const) : []));
  const known = { ...answered, ...account(transcript, tally, run) };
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
  run: ExecutorRun,
): Promise<Exit | undefined> {
  const splitter = new LineSplitter();
  const lingering = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const read = (lines: (string | null)[]): Promise<void> =>
    launch.write('executor_log', lines.map((line) => transcript.line(line)).join(''));
  const onStdout = async (text: string): Promise<void> => {
    await read(splitter.push(text));
    if (!transcript.ending || timer) return;
    timer = setTimeout(() => lingering.abort(), LINGER_MS);
    run.onResult?.();
  };
  const exit = await launch
    .toEnd({ args, input, onStdout, dismiss: lingering.signal })
    .finally(() => clearTimeout(timer));
  await read(splitter.end());
  return lingering.signal.aborted ? undefined : exit;
}

async function readOwnLog(path: string, launch: Launch, transcript: Transcript): Promise<void> {
  // The agent could have left a link to a file that only the runner sees.
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return;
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
  { threadId, model, ending }: Transcript,
  tally: Tally,
  run: ExecutorRun,
): Pick<ExecutorResult, 'thread' | 'usage' | 'isUsagePartial'> {
  const id = threadId ?? run.thread?.id;
  const usage = tally.usage(model ?? run.model);
  // Gemini answers TERM with a failure and a count, which lacks the call that was under way.
  const isUsagePartial = !ending || (ending.type === 'failed' && wasStopped(run));
  return { ...(id && { thread: { id, totals: tally.totals } }), ...(usage && { usage, isUsagePartial }) };
}
