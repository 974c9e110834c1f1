import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { VERSION_ARGUMENT } from './harness.ts';
import {
  budgetOption,
  fieldOption,
  idempotencyOption,
  labelOption,
  limitOption,
  rawFieldOption,
  teamOption,
  wholeNumber,
} from './options.ts';
import { withRunFilter } from './run-filter.ts';

const RUN = "A run's id.";
const RUNS = "Runs' ids. Or pick the runs with the options that filter.";
const DRY_RUN = 'Change nothing, and say what would happen.';
const WATCH = 'Follow the run until it ends.';

export function declareRuns(program: Command, finish: Finish): void {
  const runs = program
    .command('runs')
    .description('Start, follow and steer runs of a harness.')
    .addHelpText('after', examplesText('synod runs start note -f topic=retries --watch', 'synod runs list'));
  declareStarting(runs, finish);
  declareReading(runs, finish);
  declareSteering(runs, finish);
}

function declareStarting(runs: Command, finish: Finish): void {
  finish(
    runs
      .command('start')
      .description('Start a run, and print its id.')
      .argument('<harness>', VERSION_ARGUMENT)
      .option('-i, --input <json>', "The run's input: a JSON object, a file with one, or - for stdin.")
      .addOption(rawFieldOption())
      .addOption(fieldOption())
      .option('-w, --watch', WATCH)
      .option('-t, --title <text>', 'A name for people.')
      .addOption(labelOption('A label to find the run by.'))
      .option('--project <name>', "The code to work on: a project in the runners' configs.")
      .option(
        '--ref <ref>',
        'The branch, tag or commit of the project. By default its folder as it is under synod dev, and else HEAD.',
      )
      .addOption(teamOption("The team that it is for. By default the harness's, or else your only one."))
      .option('--priority <number>', 'Work of higher runs is claimed first.', wholeNumber())
      .addOption(budgetOption("Tighten a limit of the harness's budget."))
      .addOption(idempotencyOption()),
    {
      examples: [
        'synod runs start note -f topic=retries --watch',
        `synod runs start fan-out -F 'questions=["Why?", "How?"]'`,
        'synod runs start fix-bug --input ticket.json --project shop --budget max_cost_usd=5',
      ],
      load: async () => (await import('../runs/steer.ts')).start,
    },
  );

  finish(
    runs
      .command('watch')
      .description('Follow a run until it ends. It exits with 3 unless the run completes.')
      .argument('<run>', RUN),
    {
      examples: ['synod runs watch "$run"', 'synod runs watch "$run" --json | jq .output'],
      json: 'Print only the ended run, as JSON.',
      load: async () => (await import('../runs/watch.ts')).watch,
    },
  );
}

function declareReading(runs: Command, finish: Finish): void {
  finish(
    withRunFilter(runs.command('list')).description('List runs, newest first.').addOption(limitOption()),
    {
      examples: [
        'synod runs list',
        'synod runs list --status failed --label fleet=may --limit 100',
        'synod runs list --search "lodash shop" --after 2d',
      ],
      load: async () => (await import('../runs/read.ts')).list,
    },
  );

  finish(
    runs
      .command('get')
      .description("Show a run's status, steps and output, and what it waits on.")
      .argument('<run>', RUN)
      .option('--all', 'Show every step of a long run.')
      .option('--wait', 'First wait until the run ends or waits for a person.'),
    {
      examples: ['synod runs get "$run"', 'synod runs get "$run" --wait --json | jq .status'],
      load: async () => (await import('../runs/read.ts')).get,
    },
  );

  finish(
    runs
      .command('events')
      .description("Print a run's history, oldest first.")
      .argument('<run>', RUN)
      .option('--after <seq>', 'Only events after this one.', wholeNumber(0))
      .option('--follow', 'Go on until the run ends.'),
    {
      examples: ['synod runs events "$run"', 'synod runs events "$run" --follow --json'],
      json: 'Print the events as JSON; with --follow, one on each line.',
      load: async () => (await import('../runs/events.ts')).events,
    },
  );

  finish(
    runs
      .command('patch')
      .description("Print a run's code changes so far, as a patch that git apply takes.")
      .argument('<run>', RUN),
    {
      examples: ['synod runs patch "$run" > changes.patch'],
      load: async () => (await import('../runs/patch.ts')).patch,
    },
  );

  finish(
    runs
      .command('apply')
      .description("Merge a run's code changes into the repository that you are in: all of them, or none.")
      .argument('<run>', RUN)
      .option('--branch <name>', 'Commit them on this branch, and leave the folder alone.')
      .option(
        '--force',
        'Take those of a run that was rejected, failed, was cancelled, has not ended, or undoes your uncommitted work.',
      ),
    {
      examples: ['synod runs apply "$run"', 'synod runs apply "$run" --branch fix-shipping'],
      load: async () => (await import('../runs/apply.ts')).apply,
    },
  );
}

function declareSteering(runs: Command, finish: Finish): void {
  finish(
    runs
      .command('signal')
      .description('Send a run a signal that one of its wait nodes waits for.')
      .argument('<run>', `${RUN} With --key, a harness's id or key.`)
      .argument('<signal>', "The signal's name.")
      .option('--key <key>', "Send it to the harness's oldest live run with this concurrency key.")
      .addOption(teamOption('With --key, the team whose key it is.'))
      .option('-p, --payload <json>', 'A JSON object, a file with one, or - for stdin.')
      .addOption(rawFieldOption())
      .addOption(fieldOption())
      .addOption(idempotencyOption()),
    {
      examples: [
        'synod runs signal "$run" recovered',
        'synod runs signal "$run" deployed -f version=1.4.2',
        'synod runs signal incident recovered --key shop',
      ],
      load: async () => (await import('../runs/steer.ts')).signal,
    },
  );

  finish(
    withRunFilter(runs.command('retry'))
      .description('Reopen failed runs. Their finished work is kept.')
      .argument('[runs...]', RUNS)
      .option('--dry-run', DRY_RUN)
      .option('--step <id>', 'By default, the step that failed the run.')
      .option('--from-node <key>', 'Run this node and all after it again.')
      .option('--ref <ref>', 'Go on from this branch, tag or commit, with the changes that are kept.')
      .addOption(budgetOption('Set a new limit.'))
      .option('-w, --watch', WATCH),
    {
      examples: [
        'synod runs retry "$run" --watch',
        'synod runs retry "$run" --from-node implement --ref main',
        'synod runs retry "$run" --budget max_cost_usd=10',
        'synod runs retry --label fleet=may',
      ],
      load: async () => (await import('../runs/many.ts')).retry,
    },
  );

  finish(
    runs
      .command('pause')
      .description('Stop new work and new children in a run and its descendants. Work in hand finishes.')
      .argument('<run>', RUN)
      .option('--reason <text>', 'Why, for those who look.'),
    {
      examples: ['synod runs pause "$run" --reason "Release freeze"'],
      load: async () => (await import('../runs/steer.ts')).pause,
    },
  );

  finish(runs.command('resume').description('Let a paused or held run go on.').argument('<run>', RUN), {
    examples: ['synod runs resume "$run"'],
    load: async () => (await import('../runs/steer.ts')).resume,
  });

  finish(
    withRunFilter(runs.command('cancel'))
      .description('Cancel runs, with their open work and approvals.')
      .argument('[runs...]', RUNS)
      .option('--dry-run', DRY_RUN)
      .option('--reason <text>', 'Why, for the history.')
      .option(
        '--close-pull-requests',
        'Also close their open pull requests, and those of their descendants.',
      ),
    {
      examples: [
        'synod runs cancel "$run" --reason "Wrong ticket"',
        'synod runs cancel --label fleet=may --dry-run',
      ],
      load: async () => (await import('../runs/many.ts')).cancel,
    },
  );

  finish(
    runs
      .command('erase')
      .description('Erase an ended run for good, with its descendants, artifacts and changes.')
      .argument('<run>', RUN)
      .option('--yes', 'Go ahead, although it cannot be undone.'),
    {
      examples: ['synod runs erase "$run" --yes'],
      load: async () => (await import('../erasure/commands.ts')).eraseOneRun,
    },
  );
}
