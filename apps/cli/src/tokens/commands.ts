import {
  createToken,
  describeBinding,
  type HeldRole,
  listTokens,
  partsOf,
  revokeToken,
  type TokenSummary,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { warnOfUnknownTeams } from '../teams/known.ts';
import { status } from '../terminal/format.ts';
import { timeColumn } from '../terminal/table.ts';

interface CreateOptions {
  role: HeldRole[];
  group?: string[];
  workHarness?: string[];
  workRole?: string[];
  expiresIn?: number;
  org?: string;
}

/** Only the secret goes to stdout, so that a script can capture it. */
export async function create(
  context: Context,
  name: string,
  { role, group, workHarness, workRole, expiresIn, org }: CreateOptions,
): Promise<void> {
  const created = await context.call(createToken, {
    name,
    roles: role,
    groups: group,
    work: (workHarness ?? workRole) && { harnesses: workHarness, roles: workRole },
    expires_in_sec: expiresIn,
    org,
  });
  context.advise(`Created ${created.token_id}. Its secret is shown only now:`);
  context.answer(created, () => [created.token]);
  if (org === undefined)
    await warnOfUnknownTeams(
      context,
      created.roles.flatMap((held) => partsOf(held).team ?? []),
    );
}

export function list(context: Context, { org, limit }: { org?: string; limit: number }): Promise<void> {
  return printList<'tokens', TokenSummary>(context, {
    field: 'tokens',
    limit,
    page: (paging) => context.call(listTokens, { org, ...paging }),
    columns: [
      { heading: 'ID', cell: ({ token_id }) => token_id },
      { heading: 'STATUS', cell: (token) => status(standingOf(token)) },
      { heading: 'NAME', cell: ({ name }) => name, isProse: true },
      { heading: 'ROLES', cell: ({ roles }) => roles.join(','), isProse: true },
      { heading: 'GROUPS', cell: ({ groups }) => groups.join(','), isProse: true },
      timeColumn('CREATED', ({ created_at }) => created_at),
      {
        heading: 'BOUND TO',
        cell: ({ work = {} }) => describeBinding(work),
        isProse: true,
        isOptional: true,
      },
    ],
    whenEmpty: 'There are no tokens.',
  });
}

export async function revoke(context: Context, token_id: string, { org }: { org?: string }): Promise<void> {
  const revoked = await context.call(revokeToken, { token_id, org });
  context.answer(revoked, () => [`Revoked ${token_id} of ${revoked.name}.`]);
}

function standingOf({ revoked_at, expires_at, suspended }: TokenSummary): string {
  if (revoked_at) return 'revoked';
  if (expires_at && Date.parse(expires_at) <= Date.now()) return 'expired';
  return suspended ? 'suspended' : 'active';
}
