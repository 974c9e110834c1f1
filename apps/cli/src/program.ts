import { Command, type Option } from 'commander';
import { declareApprovals } from './declarations/approvals.ts';
import { declareCall } from './declarations/call.ts';
import { examplesText, finisher } from './declarations/client-command.ts';
import { declareConnections } from './declarations/connections.ts';
import { declareHarness } from './declarations/harness.ts';
import { declareLedger } from './declarations/ledger.ts';
import { declareLogin } from './declarations/login.ts';
import { choiceOption, configOption, dataOption, portOption, seconds } from './declarations/options.ts';
import { declareRetention } from './declarations/retention.ts';
import { declareRuns } from './declarations/runs.ts';
import { declareSubscriptions } from './declarations/subscriptions.ts';
import { declareTasks } from './declarations/tasks.ts';
import { declareTeams } from './declarations/teams.ts';
import { declareTokens } from './declarations/tokens.ts';
import { declareTriggers } from './declarations/triggers.ts';
import { defaultDataOf, type Invocation } from './invocation.ts';
import type { RunnerFlags } from './runner/config.ts';

const CLOSING_HELP = `${examplesText(
  'synod dev',
  'synod harness apply note.yaml',
  'synod runs start note -f topic=retries --watch',
  'synod approvals list',
)}

Commands use the gateway at SYNOD_URL, with SYNOD_TOKEN or after synod login,
and otherwise the local synod dev.

Exit codes:
  1    Refused or failed
  2    Wrong usage
  3    The run or task did not complete
  4    The token is missing or not allowed
  5    Synod did not answer
  130  Interrupted`;

interface Paths extends RunnerFlags {
  data?: string;
}

function sandboxOption(): Option {
  const remark = "How agents are confined, in place of the config's mode. By default basic.";
  return choiceOption('--sandbox <mode>', ['off', 'basic', 'strict'], remark);
}

/** Each action imports its code when it runs, which keeps `--help` quick and drivers unloaded until needed. */
export function createProgram(invocation: Invocation): Command {
  const program = new Command('synod')
    .description('Coordinates AI agents over MCP with versioned, durable workflows.')
    .version(invocation.version, '-V, --version', 'Print the version.')
    .helpOption('-h, --help', 'Print help.')
    .helpCommand('help [command]', "Print a command's help.")
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', CLOSING_HELP)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();

  for (const declare of [
    declareHarness,
    declareRuns,
    declareApprovals,
    declareTasks,
    declareTeams,
    declareConnections,
    declareSubscriptions,
    declareTriggers,
    declareTokens,
    declareLedger,
    declareRetention,
    declareLogin,
    declareCall,
  ])
    declare(program, finisher(invocation));
  program.commandsGroup('Commands that run Synod:');
  declareHosting(program, invocation);
  return program;
}

function declareHosting(program: Command, invocation: Invocation): void {
  const defaultData = defaultDataOf(invocation);

  program
    .command('dev')
    .description(
      'Run every service and a runner in one process on loopback, with the data in a local folder.',
    )
    .addOption(portOption())
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(sandboxOption())
    .addHelpText('after', examplesText('synod dev', 'synod dev --port 8000 --config runner.yaml'))
    .action(async ({ port, data = defaultData, ...flags }: Paths & { port?: number }) => {
      const { dev } = await import('./dev/command.ts');
      await dev(invocation, { port, data, ...flags });
    });

  program
    .command('mcp')
    .description(
      'Serve MCP over stdio, from SYNOD_URL or else from the local server, which it starts if need be.',
    )
    .option('--toolsets <names>', 'List only these toolsets, such as essentials or tasks,artifacts.')
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(sandboxOption())
    .addHelpText(
      'after',
      examplesText('synod mcp --toolsets essentials', 'synod mcp --toolsets essentials,tasks,sessions'),
    )
    .action(async ({ data = defaultData, ...options }: Paths & { toolsets?: string }) => {
      const { mcp } = await import('./mcp/command.ts');
      await mcp(invocation, { data, ...options });
    });

  program
    .command('stop')
    .description('Stop the local server. Its running tasks are interrupted.')
    .addOption(dataOption())
    .addHelpText('after', examplesText('synod stop'))
    .action(async ({ data = defaultData }: Paths) => {
      const { stop } = await import('./local/stop.ts');
      await stop(invocation, { data });
    });

  program
    .command('runner')
    .description(
      'Run coding agents on this machine for the Synod at SYNOD_URL, with the token in SYNOD_TOKEN.',
    )
    .addOption(configOption())
    .addOption(sandboxOption())
    .addOption(dataOption())
    .addOption(portOption('Answer /healthz, /readyz and /metrics on this port of SYNOD_HOST.'))
    .option('--once', 'Take one work item of a run, finish it and exit. It takes no tasks or sessions.')
    .option('--wait <time>', 'With --once: exit if no item has come in this time, such as 60s.', seconds)
    .addHelpText('after', examplesText('synod runner --config runner.yaml', 'synod runner --once --wait 60s'))
    .action(async ({ data = defaultData, ...flags }: Paths) => {
      const { runner } = await import('./runner/command.ts');
      await runner(invocation, { data, ...flags });
    });

  program
    .command('serve')
    .description('Run the named services on MongoDB and NATS (SYNOD_MONGODB_URL, SYNOD_NATS_URL).')
    .argument('<names...>', 'Any of gateway, builder, orchestrator, leases, projector and connector, or all.')
    .addOption(portOption())
    .addHelpText('after', examplesText('synod serve all', 'synod serve gateway --port 8000'))
    .action(async (names: string[], { port }: { port?: number }) => {
      const { serve } = await import('./serve/command.ts');
      await serve(invocation, { names, port });
    });

  program
    .command('doctor')
    .description(
      'Check git, the sandbox, the agents, a runner config and the servers, and say how to mend what is wrong.',
    )
    .addOption(configOption())
    .addOption(sandboxOption())
    .addOption(dataOption())
    .option('--json', 'Print the findings as JSON.')
    .addHelpText('after', examplesText('synod doctor --config runner.yaml'))
    .action(async ({ data = defaultData, ...options }: Paths & { json?: boolean }) => {
      const { doctor } = await import('./doctor/command.ts');
      await doctor(invocation, { data, ...options });
    });

  program
    .command('rebuild-views')
    .description(
      'Rebuild every list from the events, also while Synod serves. It works on the cluster if SYNOD_MONGODB_URL is set and --data is not given.',
    )
    .addOption(dataOption())
    .addHelpText('after', examplesText('synod rebuild-views'))
    .action(async ({ data }: { data?: string }) => {
      const { rebuild } = await import('./views/command.ts');
      await rebuild(invocation, { data, defaultData });
    });
}
