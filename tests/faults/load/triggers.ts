import {
  type Arguments,
  applyHarness,
  type FiringView,
  fireTrigger,
  getTrigger,
  isoTime,
  listRuns,
  putTrigger,
  type RunSummary,
} from '@synod/contracts';
import { pause } from '@synod/eventing';
import type { Load } from '../trial/activity.ts';
import { breaking, type Violation } from '../trial/rules.ts';
import { eachOf, everyPage, unless } from '../trial/subject.ts';

const GAP_SEC = 3;
const harness = { key: 'triggered', nodes: { done: { type: 'end' } }, edges: [] };

type Definition = Arguments<typeof putTrigger>;
const clockTrigger: Definition = {
  key: 'clock',
  harness_id: harness.key,
  title: '{{ event.scheduled_at }}',
  schedule: { cron: `*/${GAP_SEC} * * * * *`, overlap: 'allow' },
};
export const hookTrigger = {
  key: 'hook',
  harness_id: harness.key,
  title: '{{ event.body.id }}',
  webhook: { verify: 'bearer', secret: 'hook' },
} satisfies Definition;

export interface Fired {
  /** Each run is titled with the time or the delivery that it is for. */
  runs: Pick<RunSummary, 'run_id' | 'title'>[];
  /** The schedule's latest, newest first. */
  firings: Pick<FiringView, 'outcome' | 'run_id' | 'scheduled_at' | 'missed_until'>[];
  /** What senders were told. A delivery may have been sent several times. */
  deliveries: { id: string; run_id: string | null }[];
}

/** Each time and each delivery has one run, unless a firing says that the time was missed. */
export function checkFired({ runs, firings, deliveries }: Fired): Violation[] {
  const runsOf = (title: string): string =>
    runs.flatMap((run) => (run.title === title ? run.run_id : [])).join();
  const titles = runs.map(({ title }) => title);
  const spans = firings
    .map(({ scheduled_at = '', missed_until = scheduled_at }) => [scheduled_at, missed_until].map(Date.parse))
    .sort(([one = 0], [other = 0]) => one - other);
  const unrecorded = spans.slice(1).map(([fromMs = 0], at) => {
    const dueMs = Math.max(...spans.slice(0, at + 1).flat()) + GAP_SEC * 1000;
    return fromMs > dueMs && `No firing tells of ${isoTime(dueMs)}.`;
  });
  return breaking('triggers', [
    ...titles.map((title, at) => titles.indexOf(title) < at && `${title} has a second run.`),
    ...unrecorded,
    ...firings.map(
      ({ outcome, run_id, scheduled_at = '' }) =>
        outcome !== 'missed' &&
        runsOf(scheduled_at) !== run_id &&
        `${scheduled_at} was ${outcome} as ${run_id}, and has [${runsOf(scheduled_at)}].`,
    ),
    ...deliveries.map(
      ({ id, run_id }) =>
        runsOf(id) !== run_id && `${id} was answered with ${run_id}, and has [${runsOf(id)}].`,
    ),
  ]);
}

/** Posts to the webhook of `hookTrigger`. It resolves to the run, or is refused as a call would be. */
export type PostWebhook = (id: string) => Promise<string | null>;

/** A schedule that fires throughout, and a sender that often delivers twice at once. Without `post`, that fires by hand. */
export function triggers(post?: PostWebhook): Load {
  return async (scene) => {
    const { admin, checker } = scene;
    const { clock, random } = scene.subject;
    await admin.call(applyHarness, { document: JSON.stringify(harness) });
    for (const trigger of [clockTrigger, hookTrigger]) await admin.call(putTrigger, trigger);
    const deliveries: Fired['deliveries'] = [];
    let sent = 0;
    let started = 0;

    async function deliver(id: string): Promise<string | null> {
      if (!post) {
        const args = { key: hookTrigger.key, event: { body: { id } }, idempotency_key: id };
        return (await admin.call(fireTrigger, args)).run_id;
      }
      const answer = await scene.patience().until(
        () => post(id).catch(unless('unavailable')),
        (seen) => seen !== undefined,
      );
      return answer ?? null;
    }

    async function send(): Promise<void> {
      const id = `delivery-${sent++}`;
      const answers = await Promise.all(Array.from({ length: random.between(1, 2) }, () => deliver(id)));
      deliveries.push(...answers.map((run_id) => ({ id, run_id })));
      await pause(clock, random.between(0, 3000));
    }

    const firings = async (): Promise<FiringView[]> =>
      (await admin.call(getTrigger, { key: clockTrigger.key })).firings;

    async function look(): Promise<Fired> {
      return {
        deliveries,
        firings: await firings(),
        runs: await everyPage(
          (paging) => admin.call(listRuns, { harness_id: harness.key, ...paging }),
          ({ runs }) => runs,
        ),
      };
    }

    return {
      asking: [send],
      async settle() {
        const mendedMs = clock.now();
        const isAlive = (seen: FiringView[]): boolean =>
          seen.some(({ scheduled_at = '' }) => Date.parse(scheduled_at) > mendedMs);
        const latest = await scene.patience().until(firings, isAlive);
        await admin.call(putTrigger, { ...clockTrigger, enabled: false });
        const patience = scene.patience();
        const fired = await patience.until(look, (seen) => checkFired(seen).length === 0);
        await eachOf(fired.runs, ({ run_id }) => checker.awaitEnd(run_id, patience));
        started = fired.runs.length;
        return [
          ...breaking('triggers', [!isAlive(latest) && 'The schedule has stopped.']),
          ...checkFired(fired),
        ];
      },
      counts: () => ({ 'triggered runs': started }),
    };
  };
}
