import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { teamOption, wholeNumber } from './options.ts';

const FIRST_EXAMPLE = 'synod retention set --runs-days 90 --tasks-days 30 --audit-days 730';

export function declareRetention(program: Command, finish: Finish): void {
  const retention = program
    .command('retention')
    .description('Set how long ended runs, tasks and sessions are kept.')
    .addHelpText('after', examplesText('synod retention show', FIRST_EXAMPLE));

  finish(retention.command('show').description('Print the periods of the organisation and its teams.'), {
    examples: ['synod retention show'],
    load: async () => (await import('../erasure/retention.ts')).show,
  });

  finish(
    retention
      .command('set')
      .description(
        'Replace all periods. One that is left out is for ever. What is older is erased from now on.',
      )
      .option('--runs-days <days>', 'From the end of a root run.', wholeNumber(1))
      .option('--tasks-days <days>', 'From the end of a task.', wholeNumber(1))
      .option('--sessions-days <days>', 'From the last turn of a closed session.', wholeNumber(1))
      .option('--audit-days <days>', 'For audit entries. Not with --team.', wholeNumber(1))
      .option('--for-ever', 'Keep everything.')
      .addOption(teamOption("For this team, in place of the organisation's periods."))
      .option('--inherit', "Give the team the organisation's periods again."),
    {
      examples: [
        FIRST_EXAMPLE,
        'synod retention set --team legal --for-ever',
        'synod retention set --team legal --inherit',
      ],
      load: async () => (await import('../erasure/retention.ts')).set,
    },
  );
}
