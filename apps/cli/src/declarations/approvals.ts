import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, given, limitOption, teamOption } from './options.ts';

const STATUSES = ['pending', 'approved', 'rejected', 'expired', 'withdrawn', 'all'];
const APPROVAL = "An approval's id, or that of a run with one pending.";

export function declareApprovals(program: Command, finish: Finish): void {
  const approvals = program
    .command('approvals')
    .description('Read and decide what waits for a person.')
    .addHelpText('after', examplesText('synod approvals list', 'synod approvals approve "$approval"'));

  finish(
    approvals
      .command('list')
      .description('List approvals, newest first.')
      .addOption(choiceOption('-s, --status <status>', STATUSES).default('pending'))
      .option('--run <id>', "Only this run's.", given)
      .addOption(teamOption())
      .addOption(limitOption()),
    {
      examples: ['synod approvals list', 'synod approvals list --run "$run" --status all'],
      load: async () => (await import('../approvals/commands.ts')).list,
    },
  );

  finish(
    approvals
      .command('get')
      .description('Show an approval with its whole subject.')
      .argument('<approval>', APPROVAL),
    {
      examples: ['synod approvals get "$approval"'],
      load: async () => (await import('../approvals/commands.ts')).get,
    },
  );

  for (const [decision, description, comment] of [
    ['approve', 'Approve pending requests.', 'Ship it'],
    ['reject', 'Reject pending requests.', 'It needs a test'],
  ] as const) {
    finish(
      approvals
        .command(decision)
        .description(description)
        .argument('<approval...>', `${APPROVAL} Name several to give them all the same decision.`)
        .option('--option <name>', "Which of the request's options to take, when approving.")
        .option('-c, --comment <text>', 'Why. The steps that follow can read it.')
        .option('--digest <sha256>', 'Decide only if the subject has this digest.', given),
      {
        examples: [`synod approvals ${decision} "$approval" --comment "${comment}"`],
        load: async () => (await import('../approvals/commands.ts'))[decision],
      },
    );
  }
}
