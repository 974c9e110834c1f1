import { type Command, InvalidArgumentError, Option } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, limitOption, wholeNumber } from './options.ts';

const FIRST_EXAMPLE = 'synod teams put payments --name Payments --budget 500 --period month';

/** `none` removes a setting. Commander would turn a null into empty text, so it stays a word. */
function orNone(parse: (text: string) => number): (text: string) => number | 'none' {
  return (text) => (text.toLowerCase() === 'none' ? 'none' : parse(text));
}

function dollars(text: string): number {
  if (/^\d{1,10}(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be an amount in US dollars, such as 250 or 12.50, or none.');
}

export function declareTeams(program: Command, finish: Finish): void {
  const teams = program
    .command('teams')
    .description('List teams, and set their budgets and caps.')
    .addHelpText('after', examplesText(FIRST_EXAMPLE, 'synod teams list'));

  finish(
    teams
      .command('put')
      .description('Create a team or change it. What you leave out stays.')
      .argument('<key>', 'Its permanent name, as in the role operator@KEY.')
      .option('--name <text>', 'A label for people.')
      .addOption(
        new Option('--budget <usd>', 'The most that it may spend in a period, or none.').argParser(
          orNone(dollars),
        ),
      )
      .addOption(choiceOption('--period <period>', ['day', 'month'], 'In UTC. The first --budget needs it.'))
      .option(
        '--max-leases <number>',
        'The most agents that work for it at once, or none.',
        orNone(wholeNumber(0)),
      ),
    {
      examples: [FIRST_EXAMPLE, 'synod teams put payments --budget none --max-leases 20'],
      load: async () => (await import('../teams/commands.ts')).put,
    },
  );

  finish(teams.command('list').description('List your teams.').addOption(limitOption()), {
    examples: ['synod teams list'],
    load: async () => (await import('../teams/commands.ts')).list,
  });
}
