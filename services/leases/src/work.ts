import {
  type Call,
  type Claim,
  type ClaimResult,
  checkCursor,
  claimHarnessWork,
  claimWork,
  fireDeadline,
  hasQueuedWork,
  type Input,
  isListedFor,
  keyOf,
  listAvailableWork,
  notFound,
  pageOf,
  proposeLease,
  Refusal,
  recentClaimers,
  releaseWork,
  runIdOf,
  runnerPollName,
} from '@synod/contracts';
import {
  callMethod,
  callOperation,
  type Environment,
  handle,
  handleMethod,
  type Signals,
  Tracker,
} from '@synod/eventing';
import { agendaFold, isLive, PLACE_FORM } from './agenda.ts';
import { Callers, sample } from './callers.ts';
import { Claiming, type Leases, type Proposer } from './claiming.ts';
import { Market, type Seeker } from './market.ts';
import { noClaim } from './no-claim.ts';
import type { Part } from './part.ts';
import { reportQueue } from './queue-metrics.ts';
import { Schedule } from './schedule.ts';

/** Matches the work items of runs to agents, and fires the runs' deadlines. */
export async function startWork(env: Environment): Promise<Part> {
  const market = new Market();
  reportQueue(env, 'work', market);
  const schedule = new Schedule(env, market, () => fireDeadline);
  const callers = new Callers(env.clock);
  const tracker = new Tracker(env, {
    name: 'leases',
    fold: agendaFold,
    isLive,
    changed: ({ state }) => schedule.update(state),
    dropped: (agenda) => schedule.drop(agenda),
  });
  const leases: Leases = { env, market, schedule, settled: () => tracker.settled() };

  async function claim(
    seeker: Seeker,
    { lease_sec, wait_ms = 0 }: { lease_sec: number; wait_ms?: number },
    call: Call,
    signals: Signals,
  ): Promise<ClaimResult> {
    callers.note(seeker.org, seeker.run_id, seeker.claimer);
    const proposer = workProposer(env, call, seeker, lease_sec);
    const found = await new Claiming(leases, seeker, proposer, signals).run(wait_ms);
    return typeof found === 'string' ? noClaim(found) : found;
  }

  const tracking = await tracker.start();
  const routes = [
    handle(claimWork, async (input, call, signals) => claim(seekerOf(input, call), input, call, signals)),

    handle(claimHarnessWork, async ({ runner: name, offers, capabilities, ...terms }, call, signals) => {
      const { org, principal } = call.caller;
      signals.interrupted(runnerPollName(org, name));
      const claimer = { principal, agent_id: name, capabilities, runner: { name, offers } };
      return claim({ org, claimer, declined: new Set(), missed: false }, terms, call, signals);
    }),

    handle(listAvailableWork, async (input, call) => {
      if (input.run_id !== undefined)
        return callOperation(env.bus, listAvailableWork, input, call, { service: 'orchestrator' });
      const { org, principal } = call.caller;
      const after = checkCursor(input.cursor, PLACE_FORM);
      await tracker.settled();
      const offers = market.list(
        org,
        input.limit + 1,
        (needs) => isListedFor(principal, input, needs),
        after,
      );
      const { entries, next_cursor } = pageOf(offers, input.limit, ({ place }) => place);
      return { items: entries.flatMap(({ item }) => item ?? []), next_cursor };
    }),

    handleMethod(hasQueuedWork, async ({ org, claimer }) => {
      callers.note(org, undefined, claimer);
      return { queued: market.hasWorkFor(org, claimer) };
    }),

    handleMethod(recentClaimers, async ({ org, run_id }) => ({
      claimers: sample([...market.claimersFor(org, run_id), ...callers.lately(org, run_id)]),
    })),
  ];

  return {
    routes,
    async stop() {
      schedule.stop();
      await tracking.stop();
    },
  };
}

function workProposer({ bus }: Environment, call: Call, seeker: Seeker, lease_sec: number): Proposer<Claim> {
  const asked = { call, claimer: seeker.claimer, lease_sec, or_next: seeker.work_item_id === undefined };
  return {
    propose: (run_id, work_item_id) =>
      callMethod(bus, proposeLease, { ...asked, run_id, work_item_id }, keyOf(run_id) ?? run_id),
    release: ({ lease_token }) =>
      callOperation(bus, releaseWork, { lease_token }, { ...call, operation: releaseWork.name }),
  };
}

function seekerOf(input: Input<typeof claimWork>, { caller }: Call): Seeker {
  const { agent_id, role, capabilities, model, work_item_id } = input;
  return {
    org: caller.org,
    claimer: {
      principal: caller.principal,
      agent_id,
      role,
      capabilities,
      model,
      names_item: work_item_id !== undefined,
    },
    run_id: work_item_id === undefined ? input.run_id : runOfItem(work_item_id, input.run_id),
    work_item_id,
    declined: new Set(),
    missed: false,
  };
}

function runOfItem(workItemId: string, namedRunId: string | undefined): string {
  const key = keyOf(workItemId);
  if (key === undefined) throw notFound('work item', workItemId);
  if (namedRunId !== undefined && namedRunId !== runIdOf(key)) {
    throw new Refusal(
      'input.invalid',
      'The work item does not belong to this run_id.',
      'Give only work_item_id.',
    );
  }
  return runIdOf(key);
}
