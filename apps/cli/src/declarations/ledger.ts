import { type Command, Option } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { given, labelOption, limitOption, moment, names, teamOption } from './options.ts';

const FOLLOW_EXAMPLE = 'synod audit export --follow --cursor-file audit.cursor';

/** So long ago, such as 30d, is the day in UTC on which that was. */
function day(text: string): string {
  return moment(text) === text ? text : moment(text).slice(0, 10);
}

function withEntryFilter(command: Command): Command {
  return command
    .option('--from <time>', 'Only from this time on, this day in UTC, or so long ago, such as 2h.', moment)
    .option('--to <time>', 'Only before this time, or up to the end of this day.', moment)
    .option('--actor <principal>', "Only this principal's.", given)
    .option('--action <operation>', "Only this operation's, such as approval.decide.", given)
    .option('--target <id>', 'Only about the thing with this id.', given)
    .addOption(teamOption());
}

export function declareLedger(program: Command, finish: Finish): void {
  finish(
    program
      .command('usage')
      .description('Sum what agents have spent on runs, tasks and sessions.')
      .option(
        '--by <groups>',
        'Any of team, harness, model, agent, project and day. By default the first two.',
        names,
      )
      .option('--from <day>', 'The first day in UTC, such as 2030-01-01, or so long ago, such as 30d.', day)
      .option('--to <day>', 'The last day.', day)
      .addOption(teamOption())
      .addOption(labelOption('Only runs with this label.'))
      .addOption(new Option('--csv', 'Print the rows as CSV, for a spreadsheet.').conflicts('json')),
    {
      examples: ['synod usage --by team,model --from 30d', 'synod usage --by day,team --csv'],
      load: async () => (await import('../ledger/usage.ts')).usage,
    },
  );

  const audit = program
    .command('audit')
    .description('Read and export who changed what.')
    .addHelpText('after', examplesText('synod audit list --actor ada', FOLLOW_EXAMPLE));

  finish(
    withEntryFilter(audit.command('list').description('List entries, newest first.')).addOption(
      limitOption(),
    ),
    {
      examples: ['synod audit list --action approval.decide --from 7d'],
      load: async () => (await import('../ledger/audit.ts')).list,
    },
  );

  finish(
    withEntryFilter(audit.command('export').description('Write entries as JSON lines, oldest first.'))
      .option('--follow', 'Go on writing entries as they are made, also after Synod has been away.')
      .option(
        '--cursor-file <file>',
        'Go on from the place that this file holds, and keep it up to date.',
        given,
      ),
    {
      json: false,
      examples: ['synod audit export --from 2030-01-01 --to 2030-01-31', FOLLOW_EXAMPLE],
      load: async () => (await import('../ledger/audit.ts')).exportEntries,
    },
  );
}
