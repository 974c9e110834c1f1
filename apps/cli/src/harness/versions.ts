import {
  getHarness,
  type Protection,
  protectHarness,
  publishVersion,
  retireVersion,
  type VersionSummary,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { status } from '../terminal/format.ts';
import { type Column, table, timeColumn } from '../terminal/table.ts';
import { toned } from '../terminal/text.ts';
import { problemLines } from './problems.ts';
import { namedVersion } from './reference.ts';
import { withCommandHint } from './refusals.ts';

function rethrow(error: unknown): never {
  throw withCommandHint(error);
}

export async function publish(
  context: Context,
  reference: string,
  { baseVersion, digest }: { baseVersion?: number; digest?: string },
): Promise<void> {
  const args = { ...(await namedVersion(context, reference)), base_version: baseVersion, digest };
  const published = await context.call(publishVersion, args).catch(rethrow);
  context.err.print(problemLines(reference, published));
  context.answer(published, () => [[toned('bold', reference), ' is published.']]);
}

export async function retire(context: Context, reference: string): Promise<void> {
  const retired = await context.call(retireVersion, await namedVersion(context, reference)).catch(rethrow);
  const live = retired.published_version === null ? 'No version' : `Version ${retired.published_version}`;
  context.answer(retired, () => [['Retired ', toned('bold', reference), `. ${live} is live.`]]);
}

function whoPublishes(key: string, protection: Protection | null): string {
  if (!protection) return `Any builder may publish ${key}.`;
  const names = protection.publishers?.map((name) => (name.includes(',') ? `"${name}"` : name));
  const who = names?.join(', ') ?? 'builders who also have the role approver';
  return `${key} is protected. Its publishers: ${who || 'none'}.`;
}

export async function protect(context: Context, harness_id: string, named: string[]): Promise<void> {
  const harness = await context.call(protectHarness, {
    harness_id,
    publishers: named.length > 0 ? named : undefined,
  });
  context.answer(harness, () => [whoPublishes(harness.key, harness.protection)]);
}

export async function versions(context: Context, harness_id: string): Promise<void> {
  const harness = await context.call(getHarness, { harness_id });
  const columns: Column<VersionSummary>[] = [
    { heading: 'VERSION', cell: ({ version }) => `${harness.key}@${version}` },
    { heading: 'STATUS', cell: (one) => (one.live ? toned('bold', 'live') : status(one.status)) },
    { heading: 'AUTHOR', cell: ({ created_by }) => created_by, isProse: true },
    { heading: 'PUBLISHER', cell: ({ published_by }) => published_by ?? '', isProse: true },
    timeColumn('CREATED', ({ created_at }) => created_at),
  ];
  context.answer(harness, () => table(context.out, columns, harness.versions.toReversed()));
  context.advise(whoPublishes(harness.key, harness.protection));
}
