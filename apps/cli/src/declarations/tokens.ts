import type { Command } from 'commander';
import { examplesText, type Finish } from './client-command.ts';
import { given, limitOption, names, rolesOption, seconds } from './options.ts';

const ORG = [
  '--org <name>',
  "Another organisation than the caller's. Only for the first admin.",
  given,
] as const;
const ONE_ORG = [
  '--org <name>',
  'Only this organisation. Without it, the first admin acts on every one.',
  given,
] as const;
const ROLES = [
  'builder',
  'operator',
  'worker',
  'approver',
  'viewer',
  'delegate',
  'runner',
  'auditor',
  'admin',
];
const FIRST_EXAMPLE = 'synod tokens create ci --role builder,operator --expires-in 90d';

export function declareTokens(program: Command, finish: Finish): void {
  const tokens = program
    .command('tokens')
    .description('Create, revoke, suspend and resume API tokens.')
    .addHelpText('after', examplesText(FIRST_EXAMPLE, 'synod tokens list'));

  finish(
    tokens
      .command('create')
      .description('Create a token, and print its secret, which is never shown again.')
      .argument('<name>', 'The principal that it acts as.')
      .addOption(rolesOption('-r, --role <roles>', ROLES).makeOptionMandatory())
      .option('-g, --group <groups>', 'Groups that gates can name as approvers. Repeatable.', names)
      .option('--work-harness <keys>', 'It may claim only work of these harnesses. Repeatable.', names)
      .option('--work-role <roles>', 'It may claim only work of these roles of a harness. Repeatable.', names)
      .option('--expires-in <time>', 'Such as 12h or 90d. By default it never expires.', seconds)
      .option(...ORG),
    {
      examples: [
        FIRST_EXAMPLE,
        'synod tokens create on-call --role approver --group sre',
        'synod tokens create payments-ci --role operator@payments',
        'synod tokens create probe --role worker --work-harness incident --work-role investigator',
      ],
      load: async () => (await import('../tokens/commands.ts')).create,
    },
  );

  finish(
    tokens
      .command('list')
      .description('List tokens, newest first, without their secrets.')
      .option(...ORG)
      .addOption(limitOption()),
    { examples: ['synod tokens list'], load: async () => (await import('../tokens/commands.ts')).list },
  );

  finish(
    tokens
      .command('revoke')
      .description('Revoke a token. Every gateway refuses it within seconds.')
      .argument('<id>', "The token's id, from the list.")
      .option(...ORG),
    {
      examples: ['synod tokens revoke "$token_id"'],
      load: async () => (await import('../tokens/commands.ts')).revoke,
    },
  );

  finish(
    tokens
      .command('suspend')
      .description(
        'Have every API token refused until they are resumed, as after a restore from a disk snapshot.',
      )
      .option(...ONE_ORG),
    {
      examples: ['synod tokens suspend'],
      load: async () => (await import('../tokens/suspension.ts')).suspend,
    },
  );

  finish(
    tokens
      .command('resume')
      .description('Let the tokens that a restore from a backup has suspended work again.')
      .option(
        '--revoke <ids>',
        'Revoke these first: those that were revoked since the backup. Repeatable.',
        names,
      )
      .option(
        '--from <folder>',
        'Revoke first what is revoked in this data folder, which the backup has replaced.',
      )
      .option(...ONE_ORG),
    {
      examples: ['synod tokens resume --revoke "$token_id"', 'synod tokens resume --from ~/.synod.replaced'],
      load: async () => (await import('../tokens/suspension.ts')).resume,
    },
  );
}
