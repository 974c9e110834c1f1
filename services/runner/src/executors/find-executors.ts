import { explainMissing, findProgram, type Host } from '../process/index.ts';
import { madeAt, type Sandbox } from '../sandbox/index.ts';
import { withScratchFolder } from '../workspace/scratch.ts';
import { agentExecutor } from './agent-executor.ts';
import { agents } from './agents/index.ts';
import { commandExecutor } from './command-executor.ts';
import { agentTypes, type ExecutorConfig, type ExecutorsConfig, executorType } from './config.ts';
import type { Executor } from './executor.ts';
import { type Prices, priceTable } from './prices.ts';

interface MissingExecutor {
  message: string;
  hint: string;
  /** Whether the config names it. Otherwise it is just a CLI that this machine does not have. */
  isConfigured: boolean;
  /** It is installed, but cannot be confined. */
  isWithdrawn?: boolean;
}

export interface FoundExecutors {
  executors: Map<string, Executor>;
  missing: Map<string, MissingExecutor>;
}

interface ExecutorSettings {
  host: Host;
  executors?: ExecutorsConfig;
  prices?: Prices;
}

/** The four known CLIs and the config's entries, by whether their program is there. It starts none of them. */
export function findExecutors({
  host,
  executors: configured = {},
  prices,
}: ExecutorSettings): FoundExecutors {
  const found: FoundExecutors = { executors: new Map(), missing: new Map() };
  const known = Object.fromEntries(agentTypes.map((type): [string, ExecutorConfig] => [type, {}]));
  for (const [name, config] of Object.entries({ ...known, ...configured })) {
    const type = executorType(name, config) ?? 'command';
    const agent = type === 'command' ? undefined : agents[type];
    const program = config.path ?? agent?.program ?? config.command?.[0] ?? name;
    const path = findProgram(program, { ...host.variables, ...config.env });
    if (path === undefined) {
      const setting = `executors.${name}.${agent ? 'path' : 'command'}`;
      const problem = explainMissing(program, {
        owner: `The executor ${name}`,
        setting,
        install: agent?.install,
      });
      found.missing.set(name, { ...problem, isConfigured: Object.hasOwn(configured, name) });
      continue;
    }
    const setup = { name, path, config, host, prices: priceTable(prices) };
    found.executors.set(name, agent ? agentExecutor(agent, setup) : commandExecutor(setup));
  }
  return found;
}

/** Counts as missing those that would not be confined, or whose own sandbox does not work on this machine. */
export async function withdrawUnconfined(
  { executors, missing }: FoundExecutors,
  sandbox: Sandbox,
): Promise<void> {
  const check = async ([name, executor]: [string, Executor]): Promise<void> => {
    const problem = sandbox.problem ?? (await problemWithOwnSandbox(executor, sandbox));
    if (!problem) return;
    executors.delete(name);
    missing.set(name, {
      message: problem.message,
      hint: problem.hint,
      isConfigured: false,
      isWithdrawn: true,
    });
  };
  await Promise.all([...executors].map(check));
}

async function problemWithOwnSandbox(
  { name, probe }: Executor,
  sandbox: Sandbox,
): Promise<{ message: string; hint: string } | undefined> {
  if (!probe) return undefined;
  const complaint = await withScratchFolder(
    (folder) => probe(sandbox.cell(madeAt(folder)), folder),
    sandbox.scratchFolder,
  );
  if (complaint === undefined) return undefined;
  return {
    message: `The executor ${name} runs its commands in a sandbox of its own, which does not work here (${complaint}).`,
    hint: 'Allow user namespaces, or choose --sandbox strict, or set contained: true in the config of a runner whose container holds nothing but its own token. Then start the runner again.',
  };
}
