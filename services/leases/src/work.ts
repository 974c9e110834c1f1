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
import { agendaFold, isLive, OFFER_PLACE_FORM } from './agenda.ts';
import { Callers, fewOfEachSort } from './callers.ts';
import { Claiming, type Leases, type Proposer } from './claiming.ts';
import { Matcher, type OpenClaim } from './matcher.ts';
import { noClaim } from './no-claim.ts';
import type { LeasesPart } from './part.ts';
import { reportQueue } from './queue-metrics.ts';
import { Schedule } from './schedule.ts';
import { followSlots } from './slots.ts';

/** Matches the work items of runs to agents, and fires the runs' deadlines. */
export async function startWork(env: Environment): Promise<LeasesPart> {
  const matcher = new Matcher();
  reportQueue(env, 'work', matcher);
  const schedule = new Schedule(env, matcher, ({ org, key }, id) =>
    callMethod(env.bus, fireDeadline, { org, run_id: runIdOf(key), id }, key),
  );
  const callers = new Callers(env.clock);
  const tracker = new Tracker(env, {
    name: 'leases',
    fold: agendaFold,
    isLive,
    changed: ({ state }) => schedule.update(state),
    dropped: (agenda) => schedule.drop(agenda),
  });
  const leases: Leases = { env, matcher, schedule, settled: () => tracker.settled() };

  async function serveClaim(
    claim: OpenClaim,
    { lease_sec, wait_ms = 0 }: { lease_sec: number; wait_ms?: number },
    call: Call,
    signals: Signals,
  ): Promise<ClaimResult> {
    callers.note(claim.org, claim.run_id, claim.claimer);
    const proposer = workProposer(env, call, claim, lease_sec);
    const found = await new Claiming(leases, claim, proposer, signals).run(wait_ms);
    return typeof found === 'string' ? noClaim(found) : found;
  }

  const tracking = await Promise.all([tracker.start(), followSlots(env, schedule)]);
  const routes = [
    handle(claimWork, async (input, call, signals) => serveClaim(claimOf(input, call), input, call, signals)),

    handle(claimHarnessWork, async ({ runner: name, offers, capabilities, ...terms }, call, signals) => {
      const { org, principal } = call.caller;
      signals.interrupted(runnerPollName(org, name));
      const claimer = { principal, agent_id: name, capabilities, runner: { name, offers } };
      return serveClaim({ org, claimer, declined: new Set(), missed: false }, terms, call, signals);
    }),

    handle(listAvailableWork, async (input, call) => {
      if (input.run_id !== undefined)
        return callOperation(env.bus, listAvailableWork, input, call, { service: 'orchestrator' });
      const { org, principal } = call.caller;
      const after = checkCursor(input.cursor, OFFER_PLACE_FORM);
      await tracker.settled();
      const offers = matcher.list(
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
      return { queued: matcher.hasWorkFor(org, claimer) };
    }),

    handleMethod(recentClaimers, async ({ org, run_id }) => ({
      claimers: fewOfEachSort([...matcher.claimersFor(org, run_id), ...callers.lately(org, run_id)]),
    })),
  ];

  return {
    routes,
    async stop() {
      schedule.stop();
      await Promise.all(tracking.map((each) => each.stop()));
    },
  };
}

function workProposer(
  { bus }: Environment,
  call: Call,
  claim: OpenClaim,
  lease_sec: number,
): Proposer<Claim> {
  const asked = { call, claimer: claim.claimer, lease_sec, or_next: claim.work_item_id === undefined };
  return {
    propose: (run_id, work_item_id) =>
      callMethod(bus, proposeLease, { ...asked, run_id, work_item_id }, keyOf(run_id) ?? run_id),
    release: ({ lease_token }) =>
      callOperation(bus, releaseWork, { lease_token }, { ...call, operation: releaseWork.name }),
  };
}

function claimOf(input: Input<typeof claimWork>, { caller }: Call): OpenClaim {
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
