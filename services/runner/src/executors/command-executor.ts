import { join } from 'node:path';
import { withScratchFolder } from '../workspace/scratch.ts';
import { newAnswer, presentAnswer } from './answer.ts';
import type { Executor, ExecutorResult, ExecutorRun } from './executor.ts';
import { describeExit, withCause } from './failure.ts';
import { placeFiles } from './files.ts';
import { type ExecutorSetup, Launch, redactFor, risksOf, runChecked, wasStopped } from './launch.ts';
import { mcpConfigText, pickMcpServers } from './mcp-servers.ts';
import { offeredModels } from './models.ts';
import { askForShape } from './output-schema.ts';
import { UsageFile } from './usage-file.ts';
import { usageTeller, watching } from './watching.ts';

/** Any program that takes a prompt on stdin and answers on stdout. */
export function commandExecutor(setup: ExecutorSetup): Executor {
  return {
    name: setup.name,
    path: setup.path,
    resumes: false,
    run: (asked) =>
      runChecked(setup, asked, (run) =>
        withScratchFolder((scratch) => runCommand(setup, run, scratch), run.cell?.scratchFolder),
      ),
    models: async () => offeredModels([], setup),
    redact: (text) => redactFor(setup, text),
  };
}

async function runCommand(setup: ExecutorSetup, run: ExecutorRun, scratch: string): Promise<ExecutorResult> {
  const { prompt, mode, model, outputSchema } = run;
  const usageFile = new UsageFile(join(scratch, 'usage.json'), (text) => redactFor(setup, text));
  const mcp = pickMcpServers(setup.config, run.mcpServers ?? []);
  const mcpFile = mcp.servers.length > 0 ? join(scratch, 'mcp.json') : undefined;
  if (mcpFile) await placeFiles({ [mcpFile]: mcpConfigText(mcp.servers) });
  const env = {
    ...mcp.env,
    SYNOD_MODE: mode,
    SYNOD_MODEL: model,
    SYNOD_USAGE_FILE: usageFile.path,
    SYNOD_MCP_CONFIG: mcpFile,
  };
  const launch = new Launch(setup, run, { env, scratch, servers: mcp.servers });
  const answer = newAnswer();
  const running = launch.toEnd({
    args: setup.config.command?.slice(1) ?? [],
    input: outputSchema ? askForShape(prompt, outputSchema) : prompt,
    onStdout: (text) => answer.push(text),
  });
  const tell = usageTeller(run);
  const exit = await watching(running, () => usageFile.read().then(() => tell(usageFile.usage)));
  // A reading may catch the file half written, so only the last one's problem is the command's.
  const { usage, problem } = usageFile;
  if (problem) await launch.write('executor_log', `! ${problem}\n`);
  await launch.flush();

  const known = {
    ...presentAnswer(answer, undefined, run, launch.redactor),
    ...(usage && { usage, isUsagePartial: wasStopped(run) || exit.signal !== null || problem !== undefined }),
    ...(problem && { usageProblem: problem }),
  };
  known.risk_flags.push(...risksOf(run, false));
  if (wasStopped(run)) return { ...known, outcome: 'stopped' };
  if (exit.code === 0) return { ...known, outcome: 'completed' };
  const message = withCause(`${setup.name} ${describeExit(exit)}`, launch.lastWords.text);
  return { ...known, outcome: 'failed', failure: { kind: 'failed', message } };
}
