import { exportHarness, type HarnessSummary, listHarnesses } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { status } from '../terminal/format.ts';
import { teamColumn, timeColumn } from '../terminal/table.ts';
import { linesIn } from '../terminal/text.ts';
import { chooseVersion } from './reference.ts';

export async function exportVersion(
  context: Context,
  reference: string,
  { format }: { format?: 'yaml' | 'json' | 'mermaid' },
): Promise<void> {
  const choice = await chooseVersion(context, reference);
  const exported = await context.call(exportHarness, {
    ...choice,
    format: format === 'mermaid' ? undefined : format,
  });
  const text = format === 'mermaid' ? exported.mermaid : exported.document;
  if (context.wantsJson || context.out.isTerminal) context.answer(exported, () => linesIn(text));
  else context.out.write(text.endsWith('\n') ? text : `${text}\n`);
  if (format === 'mermaid') return;
  const { status, version, digest } = exported;
  if (status === 'draft') context.advise(`To publish exactly this draft, give --digest ${digest}.`);
  else context.advise(`This is version ${version}. Apply your edit with --base-version ${version}.`);
}

export function list(
  context: Context,
  { archived, team, limit }: { archived?: boolean; team?: string; limit: number },
): Promise<void> {
  return printList<'harnesses', HarnessSummary>(context, {
    field: 'harnesses',
    limit,
    page: (paging) => context.call(listHarnesses, { include_archived: archived, team, ...paging }),
    columns: [
      { heading: 'KEY', cell: ({ key }) => key },
      { heading: 'STATUS', cell: (harness) => status(standingOf(harness)) },
      {
        heading: 'VERSION',
        cell: (harness) => String(harness.published_version ?? harness.latest_version ?? ''),
      },
      { heading: 'NAME', cell: ({ name }) => name, isProse: true },
      timeColumn('UPDATED', ({ updated_at }) => updated_at),
      teamColumn,
    ],
    whenEmpty: 'There are no harnesses. Publish one with synod harness apply.',
  });
}

function standingOf({ archived, published_version }: HarnessSummary): string {
  if (archived) return 'archived';
  return published_version === null ? 'draft' : 'published';
}
