import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, limitOption, names, teamOption } from './options.ts';

const KEY = ['<key>', "The subscription's name."] as const;
const PUT_EXAMPLE = 'synod subscriptions put gates --connection chat --event approval.requested,run.failed';

export function declareSubscriptions(program: Command, finish: Finish): void {
  const commands = (): Promise<typeof import('../subscriptions/commands.ts')> =>
    import('../subscriptions/commands.ts');
  const subscriptions = program
    .command('subscriptions')
    .description('Have runs, gates, budgets and failed triggers announced to other systems.')
    .addHelpText('after', examplesText(PUT_EXAMPLE, 'synod subscriptions get gates'));

  finish(
    subscriptions
      .command('put')
      .description('Create a subscription, or replace all of its settings.')
      .argument(...KEY)
      .requiredOption('--connection <key>', 'An http or a slack connection.')
      .requiredOption('--event <types>', 'Such as run.failed or approval.requested. Repeatable.', names)
      .option(
        '--filter <expression>',
        'Only events for which it is true. It reads event.type and event.data.',
      )
      .addOption(teamOption("Only this team's events."))
      .option('--signing-secret <name>', 'The name of the secret that signs webhooks, never its value.'),
    { examples: [PUT_EXAMPLE], load: async () => (await commands()).put },
  );

  finish(
    subscriptions
      .command('list')
      .description('List subscriptions, with how many of their deliveries wait and have failed.')
      .addOption(teamOption())
      .addOption(limitOption()),
    { examples: ['synod subscriptions list'], load: async () => (await commands()).list },
  );

  finish(
    subscriptions
      .command('get')
      .description('Show a subscription with its recent deliveries, and why any has not arrived.')
      .argument(...KEY)
      .addOption(choiceOption('--status <status>', ['pending', 'delivered', 'failed'])),
    { examples: ['synod subscriptions get gates --status failed'], load: async () => (await commands()).get },
  );

  finish(
    subscriptions
      .command('delete')
      .description('Delete a subscription. What it has not delivered yet is dropped.')
      .argument(...KEY),
    { examples: ['synod subscriptions delete gates'], load: async () => (await commands()).remove },
  );
}
