import { type Command, InvalidArgumentError, Option } from 'commander';
import { choiceOption, given, labelOption, moment, teamOption } from './options.ts';

const STATUSES = [
  'queued',
  'running',
  'waiting_for_agent',
  'waiting_for_user',
  'completed',
  'failed',
  'cancelled',
];

/** Otherwise the last value would win, and a cancel would take runs that an earlier one ruled out. */
function once(option: Option): Option {
  const parse = option.parseArg ?? given;
  return option.argParser((text, earlier) => {
    if (earlier !== undefined) throw new InvalidArgumentError('It can be given only once.');
    return parse(text, undefined);
  });
}

/** The options by which a command picks runs. */
export function withRunFilter(command: Command): Command {
  const filter = (flags: string, description: string, parse = given): Option =>
    once(new Option(flags, description).argParser(parse));
  return command
    .addOption(once(choiceOption('-s, --status <status>', STATUSES)))
    .addOption(filter('--harness <key>', 'Only runs of this harness.'))
    .addOption(once(teamOption("Only this team's runs.")))
    .addOption(labelOption('Only runs with this label.'))
    .addOption(filter('--search <words>', 'Only runs with these words in their title, or with this id.'))
    .addOption(filter('--project <name>', "Only runs on this project's code."))
    .addOption(filter('--started-by <principal>', 'Only runs that this principal started.'))
    .addOption(
      filter(
        '--after <time>',
        'Only runs started after this time, this day in UTC, or so long ago, such as 2h.',
        moment,
      ),
    )
    .addOption(filter('--before <time>', 'Only runs started before it.', moment))
    .addOption(filter('--parent <run>', "Only this run's children."))
    .addOption(filter('--root <run>', 'Only this root run and its descendants.'))
    .option('--roots-only', 'Leave out the runs that another run started.');
}
