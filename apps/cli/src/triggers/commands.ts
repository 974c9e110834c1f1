import {
  deleteTrigger,
  type FiringView,
  fireTrigger,
  getTrigger,
  listTriggers,
  type Output,
  previewSchedule,
  type TriggerView,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { readPayload } from '../client/payload.ts';
import { exitCodes, QuietExit } from '../command-error.ts';
import { facts, section, status } from '../terminal/format.ts';
import { type Column, table, timeColumn } from '../terminal/table.ts';

function sourceOf({ schedule, webhook }: TriggerView): string {
  return schedule ? `${schedule.cron} (${schedule.timezone})` : `${webhook?.verify} webhook`;
}

export function list(context: Context, { team, limit }: { team?: string; limit: number }): Promise<void> {
  return printList<'triggers', Output<typeof listTriggers>['triggers'][number]>(context, {
    field: 'triggers',
    limit,
    page: (paging) => context.call(listTriggers, { team, ...paging }),
    columns: [
      { heading: 'KEY', cell: ({ key }) => key },
      { heading: 'STATUS', cell: ({ enabled }) => status(enabled ? 'active' : 'disabled') },
      { heading: 'HARNESS', cell: ({ harness_key }) => harness_key, isProse: true },
      { heading: 'ON', cell: sourceOf, isProse: true },
      { heading: 'LAST', cell: ({ last_firing }) => status(last_firing?.outcome ?? '') },
      { heading: 'NEXT', cell: ({ next_at = '' }) => next_at },
    ],
    whenEmpty: 'There are no triggers.',
  });
}

export async function get(context: Context, key: string): Promise<void> {
  const trigger = await context.call(getTrigger, { key });
  const columns: Column<FiringView>[] = [
    timeColumn('WHEN', ({ at }) => at),
    { heading: 'OUTCOME', cell: ({ outcome }) => status(outcome) },
    { heading: 'RUN OR REASON', cell: ({ run_id, reason }) => run_id ?? reason ?? '' },
  ];
  context.answer(trigger, () => [
    ...facts({
      Trigger: key,
      Status: status(trigger.enabled ? 'active' : 'disabled'),
      Harness: trigger.harness_key,
      Team: trigger.team,
      On: sourceOf(trigger),
      Next: trigger.next_at,
      URL: trigger.url,
      Secret: trigger.webhook?.secret,
      Filter: trigger.webhook?.filter,
      Signal: trigger.signal && `${trigger.signal.name}, to ${trigger.signal.concurrency_key}`,
      Put: `by ${trigger.put_by}, at ${trigger.put_at}`,
    }),
    ...section('Input', trigger.input?.trimEnd().split('\n') ?? []),
    ...section('Firings', table(context.out, columns, trigger.firings)),
  ]);
}

interface FireOptions {
  body?: string;
  headers?: string;
  scheduledAt?: string;
  idempotencyKey?: string;
}

export async function fire(context: Context, key: string, options: FireOptions): Promise<void> {
  const read = (source?: string) =>
    source === undefined ? undefined : readPayload(context.invocation, source, {});
  const event = {
    body: await read(options.body),
    headers: (await read(options.headers)) as Record<string, string> | undefined,
    scheduled_at: options.scheduledAt,
  };
  const firing = await context.call(fireTrigger, { key, event, idempotency_key: options.idempotencyKey });
  context.answer(firing, () => [[status(firing.outcome), `: ${firing.run_id ?? firing.reason}`]]);
  if (firing.outcome === 'failed') throw new QuietExit(exitCodes.failed);
}

export async function preview(
  context: Context,
  cron: string,
  { timezone, after, count }: { timezone?: string; after?: string; count?: number },
): Promise<void> {
  const previewed = await context.call(previewSchedule, { cron, timezone, after, count });
  const local = new Intl.DateTimeFormat('en-GB', {
    dateStyle: 'full',
    timeStyle: 'long',
    timeZone: timezone || 'UTC',
  });
  const columns: Column<string>[] = [
    { heading: 'TIME', cell: (time) => time },
    { heading: 'IN ITS ZONE', cell: (time) => local.format(new Date(time)) },
  ];
  context.answer(previewed, () => table(context.out, columns, previewed.times));
}

export async function remove(context: Context, key: string): Promise<void> {
  context.answer(await context.call(deleteTrigger, { key }), () => [`Deleted ${key}.`]);
}
