import {
  type Call,
  checkCursor,
  checkWebhookSecret,
  deleteTrigger,
  FIRINGS_SHOWN,
  findWebhook,
  fireTrigger,
  fireWebhook,
  getHarness,
  getTrigger,
  guard,
  type Input,
  isoTime,
  type JsonObject,
  listTriggers,
  millisecondsOf,
  newKey,
  notFound,
  type Output,
  pageOf,
  previewSchedule,
  putTrigger,
  Refusal,
  reachOf,
  resolveVersion,
  TIME_FORM,
  type Trigger,
  type TriggerDefinition,
  type TriggerEvent,
  type TriggerRow,
  type TriggerView,
  teamFilter,
  teamFor,
  triggerRow,
  triggersView,
  warningFrom,
  webhookPath,
} from '@synod/contracts';
import {
  authorOf,
  callMethod,
  callOperation,
  fromStore,
  handle,
  handleMethod,
  idempotencyOf,
  type Route,
  streamKeyOf,
} from '@synod/eventing';
import type { Orchestrator } from '../orchestrator.ts';
import { compiled } from '../runs/engine/compiled.ts';
import { checkCronLine, nextTime, nextTimes } from './cron.ts';
import { callerOf, fire, noRun, onceFor } from './fire.ts';
import { checkRecipe, rehearse } from './recipe.ts';
import { isSame, put } from './rules.ts';

export function triggerRoutes(orchestrator: Orchestrator): Route[] {
  const { env, triggers } = orchestrator;
  const load = async (call: Call, key: string): Promise<Trigger> =>
    inReach(call, key, await triggers.find(call.caller.org, key));

  return [
    handle(putTrigger, (input, call) => putOne(orchestrator, input, call)),

    handle(deleteTrigger, async ({ key }, call) => {
      await change(orchestrator, call, key, (before) => {
        inReach(call, key, before);
        return [{ type: 'TriggerDeleted' }];
      });
      return { key };
    }),

    handle(getTrigger, async ({ key }, call) => {
      const trigger = await load(call, key);
      const firings = await triggers.lastFirings(call.caller.org, trigger, FIRINGS_SHOWN);
      return { ...viewOf(trigger, call, env.clock.now()), firings };
    }),

    handle(listTriggers, async ({ team, limit, cursor }, call) => {
      const { org } = call.caller;
      const where = { state: 'kept', team: teamFilter(reachOf(call), team) };
      const query = { org, where, after: checkCursor(cursor, /^[\w-]+$/), limit: limit + 1 };
      const rows = await fromStore(env.log, env.views.list<TriggerRow>(triggersView, query));
      const { entries, next_cursor } = pageOf(rows, limit, ({ sort }) => sort);
      const listed = entries
        .flatMap(({ body }) => body.trigger ?? [])
        .map(async (trigger) => {
          const [last_firing = null] = await triggers.lastFirings(org, trigger, 1);
          return { ...viewOf(trigger, call, env.clock.now()), last_firing };
        });
      return { triggers: await Promise.all(listed), next_cursor };
    }),

    handle(fireTrigger, async (input, call) => {
      const trigger = await load(call, input.key);
      const event = eventOf(trigger.definition, input.event ?? {}, env.clock.now());
      const once = idempotencyOf(call, input);
      const idempotency = once && { ...once, key: streamKeyOf(trigger.trigger_id, once.key) };
      return fire(orchestrator, {
        org: call.caller.org,
        trigger,
        key: idempotency?.key ?? call.key,
        known: { source: 'manual' },
        idempotency,
        call,
        traceparent: call.traceparent,
        tracestate: call.tracestate,
        look: async () => ({ event }),
      });
    }),

    handle(previewSchedule, async ({ after, count, ...line }) => {
      checkCronLine(line, env.clock.now());
      return { times: nextTimes(line, timeOf('after', after, env.clock.now()), count).map(isoTime) };
    }),

    handleMethod(findWebhook, async ({ org, key }) => {
      const trigger = await triggers.find(org, key);
      if (!trigger?.definition.webhook) throw noWebhook(key);
      return { ...trigger.definition.webhook, trigger_id: trigger.trigger_id };
    }),

    handleMethod(
      fireWebhook,
      async ({ org, key, trigger_id, delivery_id, traceparent, tracestate, ...sent }) => {
        const trigger = await triggers.find(org, key);
        if (trigger?.trigger_id !== trigger_id || !trigger.definition.webhook) throw noWebhook(key);
        const idempotency = delivery_id === undefined ? undefined : onceFor(trigger, 'delivery', delivery_id);
        return fire(orchestrator, {
          org,
          trigger,
          key: idempotency?.key ?? newKey(env.clock.now()),
          known: { source: 'webhook', delivery_id: delivery_id?.slice(0, 100) },
          idempotency,
          traceparent,
          tracestate,
          async look() {
            if (!trigger.definition.enabled) return noRun('ignored', 'The trigger is disabled.');
            return 'event' in sent
              ? { event: sent.event }
              : noRun('failed', sent.fault.reason, sent.fault.code);
          },
        });
      },
    ),
  ];
}

function noWebhook(key: string): Refusal {
  return notFound('webhook', key, "Use the trigger's url, which trigger.get shows.");
}

function inReach(call: Call, key: string, trigger: Trigger | undefined): Trigger {
  const missing = (): Refusal => notFound('trigger', key, 'trigger.list shows them.');
  if (!trigger) throw missing();
  guard(reachOf(call), trigger.definition.team, missing);
  return trigger;
}

/** The row is written at once, so that a list shows the change. */
async function change(
  { env, triggers }: Orchestrator,
  call: Call,
  triggerKey: string,
  decide: (before: Trigger | undefined, nowMs: number) => TriggerEvent[],
): Promise<Trigger | undefined> {
  const [org, key] = [call.caller.org, streamKeyOf(triggerKey)];
  const { trigger, version } = await triggers.repository.execute({
    org,
    key,
    ...authorOf(call),
    decide: ({ trigger }, nowMs) => decide(trigger, nowMs),
    answer: ({ trigger, version }) => ({ trigger, version }),
  });
  await env.views
    .put(triggersView, [{ org, id: key, version, ...triggerRow(key, trigger) }])
    .catch((err) => env.log.warn({ err }, "A trigger's row is left to the projector"));
  return trigger;
}

async function putOne(
  orchestrator: Orchestrator,
  input: Input<typeof putTrigger>,
  call: Call,
): Promise<Output<typeof putTrigger>> {
  const { env } = orchestrator;
  checkRecipe(input);
  if (input.schedule) checkCronLine(input.schedule, env.clock.now());
  const harness = await callOperation(env.bus, getHarness, { harness_id: input.harness_id }, call);
  const team = teamFor(call, input.team ?? harness.team);
  const definition = { ...input, harness_id: harness.harness_id, harness_key: harness.key, team };
  const warning = await warningAbout(orchestrator, call.caller.org, definition);

  let changed = false;
  const trigger = await change(orchestrator, call, input.key, (before, nowMs) => {
    if (before) guard(reachOf(call), before.definition.team, () => keyTaken(input.key));
    changed = !isSame(before, definition);
    return put(before, { definition, principal: call.caller.principal, newId: call.key }, nowMs);
  });
  return { ...viewOf(inReach(call, input.key, trigger), call, env.clock.now()), changed, warning };
}

function keyTaken(key: string): Refusal {
  return new Refusal(
    'state.conflict',
    `The key "${key}" is taken.`,
    'Choose another, such as one that starts with your team.',
  );
}

/** A version may be published, and a secret set, after the trigger is put. So these refuse nothing. */
function warningAbout(
  { env }: Orchestrator,
  org: string,
  definition: TriggerDefinition,
): Promise<string | undefined> {
  const { harness_id, team, webhook } = definition;
  return warningFrom(async () => {
    const version = await callMethod(
      env.bus,
      resolveVersion,
      { org, starter: callerOf(org, definition), team, harness_id },
      org,
    );
    if (webhook) await callMethod(env.bus, checkWebhookSecret, { org, ...webhook }, org);
    rehearse(definition, compiled(version.document).harness, env.clock.now());
  });
}

function viewOf(
  { definition, put_by, put_at }: Trigger,
  { caller, origin = '' }: Call,
  nowMs: number,
): TriggerView {
  const { key, enabled, schedule, webhook } = definition;
  const nextMs = enabled && schedule ? nextTime(schedule, nowMs) : undefined;
  return {
    ...definition,
    url: webhook && origin + webhookPath(caller.org, key),
    next_at: nextMs === undefined ? undefined : isoTime(nextMs),
    put_by,
    put_at,
  };
}

function timeOf(argument: string, text: string | undefined, nowMs: number): number {
  const ms = text === undefined ? nowMs : millisecondsOf(text);
  if (ms !== undefined) return ms;
  throw new Refusal('input.invalid', `Wrong argument "${argument}": it is not a time.`, `Give ${TIME_FORM}.`);
}

function eventOf(
  { schedule }: TriggerDefinition,
  given: NonNullable<Input<typeof fireTrigger>['event']>,
  nowMs: number,
): JsonObject {
  const { scheduled_at, body = {}, headers = {} } = given;
  const stray = Object.keys(given).find((field) => (field === 'scheduled_at') !== !!schedule);
  if (stray) {
    const message = `The event of a ${schedule ? 'schedule' : 'webhook'} has no ${stray}.`;
    throw new Refusal('input.invalid', message, `Leave event.${stray} out.`);
  }
  if (schedule) return { scheduled_at: isoTime(timeOf('event.scheduled_at', scheduled_at, nowMs)) };
  const lowered = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
  return { body, headers: Object.fromEntries(lowered) };
}
