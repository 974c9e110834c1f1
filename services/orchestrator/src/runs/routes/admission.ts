import {
  type Call,
  type Concurrency,
  getHarness,
  hasEnded,
  type Input,
  isRefusal,
  keyOf,
  newKey,
  type Output,
  Refusal,
  runIdOf,
  type signalRun,
  type startRun,
  teamFor,
} from '@synod/contracts';
import { authorOf, callOperation, type Idempotency, isErased, preparing } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { admit, oldest, slotsKeyOf } from '../../slots/rules.ts';
import { freeSlot } from './slot-effects.ts';

type Started = Output<typeof startRun>;

/** How many of a key's runs are looked at, in case its stream has not heard of their end yet. */
const LOOKED_AT = 16;

export interface Admission {
  harness_id: string;
  team?: string;
  concurrency: Concurrency;
  idempotency?: Idempotency;
  /** Creates the run under a key. It refuses with `state.conflict` if another start has created one there. */
  create(key: string): Promise<Started>;
}

/**
 * For `join` and `refuse`, which must know before a run exists. The key's stream admits the id of a run, and whoever
 * creates that run first has it. So a start that dies halfway holds nothing: the next one takes its place.
 */
export async function startIfRoom(
  orchestrator: Orchestrator,
  call: Call,
  admission: Admission,
): Promise<Started> {
  const { env, slots } = orchestrator;
  const { harness_id, team, concurrency, idempotency, create } = admission;
  const stream = {
    org: call.caller.org,
    key: slotsKeyOf(harness_id, concurrency.key, team),
    ...preparing(authorOf(call)),
  };
  for (let key = call.key; ; key = newKey(env.clock.now())) {
    const isAdmitted = await slots.execute({
      ...stream,
      decide: (state) => admit(state, runIdOf(key), concurrency.limit),
      answer: (_state, events) => events.length > 0,
    });
    const { live, unmade, isStale } = isAdmitted
      ? { live: [], unmade: [key], isStale: true }
      : await runsOf(orchestrator, stream);
    for (const each of unmade) {
      try {
        return await create(each);
      } catch (error) {
        // A run that is being erased looks as if it were yet to be made.
        if (!isAdmitted && isErased(error))
          await freeSlot(orchestrator, stream.org, stream.key, {
            run_id: runIdOf(each),
            turn: Number.MAX_SAFE_INTEGER,
          });
        else if (!isRefusal(error, 'state.conflict')) throw error;
      }
    }
    const [first] = live;
    if (isStale || unmade.length > 0 || !first) continue;

    if (concurrency.when_full === 'refuse') throw full(concurrency, live);
    const joined = { ...first, joined: true } as const;
    if (!idempotency) return joined;
    return slots.execute({
      ...stream,
      idempotency,
      decide: () => [{ type: 'RunJoined', run_id: first.run_id }],
      answer: () => joined,
    });
  }
}

/** The oldest runs of a key, as their own streams have them. Those that have ended give up their place at once. */
async function runsOf(
  orchestrator: Orchestrator,
  { org, key }: { org: string; key: string },
): Promise<{ live: Started[]; unmade: string[]; isStale: boolean }> {
  const { runs, slots } = orchestrator;
  const found = { live: [] as Started[], unmade: [] as string[], isStale: false };
  for (const turn of await slots.read(org, key, (state) => oldest(state, LOOKED_AT))) {
    const runKey = keyOf(turn.run_id) ?? '';
    const seen = await runs.repository.read(
      org,
      runKey,
      ({ run }) => run && { run_id: run.id, status: run.status, trace_id: run.created.trace_id },
    );
    if (!seen) found.unmade.push(runKey);
    else if (!hasEnded(seen.status)) found.live.push(seen);
    else {
      await freeSlot(orchestrator, org, key, turn);
      found.isStale = true;
    }
  }
  return found;
}

function full({ key, limit }: Concurrency, live: Started[]): Refusal {
  return new Refusal(
    'concurrency.full',
    `At most ${limit} with the concurrency key ${JSON.stringify(key)} may be live at once, and ${live[0]?.run_id} has not ended.`,
    'Start it again once one has ended, or cancel one.',
    { key, limit, run_ids: live.map(({ run_id }) => run_id) },
  );
}

/** The run that a call names by its id, or by its harness and concurrency key. */
export async function runNamedBy(
  orchestrator: Orchestrator,
  call: Call,
  { run_id, harness_id, concurrency_key, team: named }: Input<typeof signalRun>,
): Promise<string> {
  if (run_id !== undefined && harness_id === undefined && concurrency_key === undefined) return run_id;
  if (run_id !== undefined || harness_id === undefined || concurrency_key === undefined)
    throw new Refusal(
      'input.invalid',
      'Name the run in one way.',
      'Give run_id, or else harness_id with concurrency_key.',
    );

  const harness = await callOperation(orchestrator.env.bus, getHarness, { harness_id }, call);
  const team = teamFor(call, named ?? harness.team);
  const stream = { org: call.caller.org, key: slotsKeyOf(harness.harness_id, concurrency_key, team) };
  for (;;) {
    const { live, isStale } = await runsOf(orchestrator, stream);
    if (live[0]) return live[0].run_id;
    if (isStale) continue;
    throw new Refusal(
      'not_found',
      `No run of ${harness.key} with the concurrency key ${JSON.stringify(concurrency_key)} is live.`,
      "A run's view shows its concurrency_key.",
      { reason: 'no_live_run' },
    );
  }
}
