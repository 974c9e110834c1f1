import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { choiceOption, dataOption, limitOption, names, teamOption, wholeNumber } from './options.ts';

const TYPES = ['http', 'slack', 'github', 'gitlab', 'gitea'];
const PUT_EXAMPLE =
  'synod connections put tracker --type http --url https://tracker.example/api --secret tracker-token';
const SET_EXAMPLE = 'synod secrets set tracker-token < token.txt';

export function declareConnections(program: Command, finish: Finish): void {
  const commands = (): Promise<typeof import('../connections/commands.ts')> =>
    import('../connections/commands.ts');
  const connections = program
    .command('connections')
    .description('Say which other systems harnesses may call.')
    .addHelpText('after', examplesText(PUT_EXAMPLE, 'synod connections test tracker'));

  finish(
    connections
      .command('put')
      .description('Create a connection, or replace all of its settings.')
      .argument('<key>', 'The name by which harnesses refer to it.')
      .addOption(choiceOption('--type <type>', TYPES).makeOptionMandatory())
      .option('--url <url>', 'Every call stays under it. A slack connection has none.')
      .option('--secret <name>', "A secret's name, never its value.")
      .option('--auth-header <name>', 'The header that carries the secret. By default it is a bearer token.')
      .addOption(teamOption("It then serves only this team's runs."))
      .option(
        '--harness <keys>',
        'Harnesses that may use it whoever published them, or *. Repeatable.',
        names,
      )
      .option('--max-calls-per-min <number>', 'Further calls wait.', wholeNumber(1))
      .option('--app-id <id>', "A GitHub App's id. The secret is then its private key.")
      .option(
        '--poll-sec <seconds>',
        'How often a forge is asked about a watched pull request. By default 30.',
        wholeNumber(1),
      ),
    {
      examples: [
        PUT_EXAMPLE,
        'synod connections put chat --type slack --secret slack-webhook --harness incident',
      ],
      load: async () => (await commands()).put,
    },
  );

  finish(connections.command('list').description('List connections, by key.').addOption(limitOption()), {
    examples: ['synod connections list'],
    load: async () => (await commands()).list,
  });

  finish(
    connections
      .command('test')
      .description('Make one call with a connection. It exits with 1 unless that works.')
      .argument('<key>', "The connection's key."),
    { examples: ['synod connections test tracker'], load: async () => (await commands()).test },
  );

  finish(
    connections
      .command('delete')
      .description('Delete a connection. Steps that name it fail from then on.')
      .argument('<key>', "The connection's key."),
    { examples: ['synod connections delete tracker'], load: async () => (await commands()).remove },
  );

  const secrets = program
    .command('secrets')
    .description("Write the files from which this machine's connector reads secrets.")
    .addHelpText('after', examplesText(SET_EXAMPLE));

  finish(
    secrets
      .command('set')
      .description(
        'Write a secret from stdin into SYNOD_SECRETS_DIR, or else the data folder. No server is called.',
      )
      .argument('<name>', "The secret's name.")
      .option('--org <name>', 'The organisation that it is for.', 'default')
      .addOption(dataOption()),
    {
      examples: [SET_EXAMPLE],
      json: false,
      isRemote: true,
      load: async () => (await import('../connections/secrets.ts')).set,
    },
  );
}
