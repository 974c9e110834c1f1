import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { files, idempotencyOption, limitOption, teamOption, wholeNumber } from './options.ts';

const KEY = ['<key>', "The trigger's key."] as const;
const FIRST_EXAMPLE = 'synod triggers apply triggers.yaml';
const commands = () => import('../triggers/commands.ts');

export function declareTriggers(program: Command, finish: Finish): void {
  const triggers = program
    .command('triggers')
    .description('Start runs on schedules and for webhooks.')
    .addHelpText('after', examplesText(FIRST_EXAMPLE, 'synod triggers get nightly'));

  finish(
    triggers
      .command('apply')
      .description(
        'Create or replace the triggers in files. Each holds one, a list, or several between "---".',
      )
      .argument('<files...>', 'YAML or JSON, or - for stdin.', files),
    {
      examples: [FIRST_EXAMPLE],
      json: 'Print one JSON result for each trigger.',
      load: async () => (await import('../triggers/apply.ts')).apply,
    },
  );

  finish(
    triggers
      .command('list')
      .description('List triggers, each with its last firing.')
      .addOption(teamOption())
      .addOption(limitOption()),
    { examples: ['synod triggers list'], load: async () => (await commands()).list },
  );

  finish(
    triggers
      .command('get')
      .description('Show a trigger and its last firings, each with its run or why there was none.')
      .argument(...KEY),
    { examples: ['synod triggers get nightly'], load: async () => (await commands()).get },
  );

  finish(
    triggers
      .command('fire')
      .description('Fire a trigger now, even a disabled one. It exits with 1 if the firing fails.')
      .argument(...KEY)
      .option('--body <json>', "A webhook's event.body: JSON, a file, or - for stdin.")
      .option('--headers <json>', "A webhook's event.headers, in the same forms.")
      .option('--scheduled-at <time>', "A schedule's event.scheduled_at. By default now.")
      .addOption(idempotencyOption()),
    {
      examples: ['synod triggers fire nightly', 'synod triggers fire alert --body alert.json'],
      load: async () => (await commands()).fire,
    },
  );

  finish(
    triggers
      .command('preview')
      .description("List a cron line's next times.")
      .argument('<cron>', 'Five fields, or six with seconds first, in quotes.')
      .option('--timezone <name>', 'An IANA name. By default UTC.')
      .option('--after <time>', 'A time with its zone. By default now.')
      .option('--count <number>', 'How many times. By default 5.', wholeNumber(1)),
    {
      examples: ["synod triggers preview '30 2 * * *' --timezone Europe/Paris"],
      load: async () => (await commands()).preview,
    },
  );

  finish(
    triggers
      .command('delete')
      .description('Delete a trigger. The runs that it started go on.')
      .argument(...KEY),
    { examples: ['synod triggers delete nightly'], load: async () => (await commands()).remove },
  );
}
