import { type Command, InvalidArgumentError } from 'commander';
import { choiceOption, labelOption, seconds, teamOption } from './options.ts';

const STATUSES = [
  'queued',
  'running',
  'waiting_for_agent',
  'waiting_for_user',
  'completed',
  'failed',
  'cancelled',
];

/** A shell variable that is not set must not widen what a filter takes. */
function given(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function moment(text: string): string {
  return /^\d{1,4}[smhd]$/.test(text)
    ? new Date(Date.now() - seconds(text) * 1000).toISOString()
    : given(text);
}

/** The options by which a command picks runs. */
export function withRunFilter(command: Command): Command {
  return command
    .addOption(choiceOption('-s, --status <status>', STATUSES))
    .option('--harness <key>', 'Only runs of this harness.', given)
    .addOption(teamOption("Only this team's runs.").argParser(given))
    .addOption(labelOption('Only runs with this label.'))
    .option('--search <words>', 'Only runs with these words in their title, or with this id.', given)
    .option('--project <name>', "Only runs on this project's code.", given)
    .option('--started-by <principal>', 'Only runs that this principal started.', given)
    .option(
      '--after <time>',
      'Only runs started after this time, this day in UTC, or so long ago, such as 2h.',
      moment,
    )
    .option('--before <time>', 'Only runs started before it.', moment)
    .option('--parent <run>', "Only this run's children.", given)
    .option('--root <run>', 'Only this root run and its descendants.', given)
    .option('--roots-only', 'Leave out the runs that another run started.');
}
