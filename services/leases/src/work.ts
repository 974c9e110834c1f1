import {
  type Call,
  type Claim,
  type ClaimResult,
  checkCursor,
  claimHarnessWork,
  claimWork,
  covers,
  fireDeadline,
  type Input,
  isListedFor,
  isOfHarness,
  keyOf,
  listAvailableWork,
  mayStayInRun,
  notFound,
  type Output,
  pageOf,
  proposeLease,
  Refusal,
  reachOf,
  recentClaimers,
  remitOf,
  runIdOf,
  runnerPollName,
  workerClaimer,
} from '@synod/contracts';
import {
  callMethod,
  callOperation,
  type Environment,
  giveBackWork,
  handle,
  handleMethod,
  type Idempotency,
  type Signals,
  Tracker,
} from '@synod/eventing';
import { agendaFold, isLive } from './agenda.ts';
import { Callers, fewOfEachSort } from './callers.ts';
import { Claiming, type Leases, type Proposer } from './claiming.ts';
import { followEffects } from './effects.ts';
import { Matcher, type OpenClaim } from './matcher.ts';
import { Names } from './names.ts';
import { bindingWarning, noClaim } from './no-claim.ts';
import type { LeasesPart, Teams } from './part.ts';
import { POSITION_FORM } from './queue.ts';
import { reportQueue, reportRunnerWork } from './queue-metrics.ts';
import { Repeats } from './repeats.ts';
import { Schedule } from './schedule.ts';

/** Matches the work items of runs to agents, and fires the runs' deadlines. */
export async function startWork(env: Environment, { holds, budgets }: Teams): Promise<LeasesPart> {
  const matcher = new Matcher(holds);
  reportQueue(env, 'work', matcher);
  reportRunnerWork(env, matcher);
  const schedule = new Schedule(env, matcher, ({ org, key }, id) =>
    callMethod(env.bus, fireDeadline, { org, run_id: runIdOf(key), id }, key),
  );
  const callers = new Callers(env.clock);
  const names = new Names(env);
  const repeats = new Repeats(env);
  const tracker = new Tracker(env, {
    name: 'leases',
    fold: agendaFold,
    isLive,
    changed: ({ state }) => schedule.update(state),
    dropped: (agenda) => schedule.drop(agenda),
  });
  const settled = async (): Promise<void> => void (await Promise.all([tracker.settled(), budgets.settled()]));
  const leases: Leases = { env, matcher, schedule, settled };

  async function serveClaim(
    claim: OpenClaim,
    { wait_ms = 0, ...terms }: { lease_sec: number; wait_ms?: number; idempotency_key?: string },
    call: Call,
    signals: Signals,
  ): Promise<ClaimResult> {
    callers.note(claim.org, claim.run_id, claim.claimer);
    const found = await repeats.claim(terms, call, signals, (own, idempotency) => {
      const proposer = workProposer(env, call, claim, { lease_sec: terms.lease_sec, idempotency });
      return new Claiming(leases, claim, proposer, own).run(wait_ms);
    });
    if (typeof found !== 'string') return found;
    const warning =
      matcher.holdOn(claim) ??
      (await names.warningAbout(call.caller, claim.claimer)) ??
      bindingWarning(call.caller);
    return { ...noClaim(found), warning };
  }

  async function listQueue(
    input: Input<typeof listAvailableWork>,
    { caller }: Call,
  ): Promise<Output<typeof listAvailableWork>> {
    const after = checkCursor(input.cursor, POSITION_FORM);
    const remit = remitOf(caller, 'worker');
    await settled();
    const queued = matcher.list(
      caller.org,
      input.limit + 1,
      (needs) =>
        covers(remit, needs) &&
        isOfHarness(input.harness, needs) &&
        isListedFor(caller.principal, input, needs),
      after,
    );
    const { entries, next_cursor } = pageOf(queued, input.limit, ({ position }) => position);
    return { items: entries.flatMap(({ offer }) => offer.item ?? []), next_cursor };
  }

  /** The orchestrator's list is fresh, but it does not know which teams are held. */
  async function listRun(
    input: Input<typeof listAvailableWork>,
    call: Call,
    runId: string,
  ): Promise<Output<typeof listAvailableWork>> {
    const page = await callOperation(env.bus, listAvailableWork, input, call, { service: 'orchestrator' });
    const { org } = call.caller;
    return holds.isHeld(org, schedule.teamOf(org, runId)) ? { items: [], next_cursor: null } : page;
  }

  const tracking = await Promise.all([tracker.start(), names.start(), followEffects(env, schedule)]);
  const routes = [
    handle(claimWork, async (input, call, signals) => serveClaim(claimOf(input, call), input, call, signals)),

    handle(claimHarnessWork, async (input, call, signals) => {
      const { runner: name, offers, capabilities, project_teams } = input;
      const { org, principal } = call.caller;
      signals.interrupted(runnerPollName(reachOf(call), name));
      const claimer = {
        principal,
        agent_id: name,
        capabilities,
        runner: { name, offers },
        remit: { ...remitOf(call.caller, 'runner'), project_teams },
      };
      return serveClaim({ org, claimer, declined: new Set(), missed: false }, input, call, signals);
    }),

    handle(listAvailableWork, async (input, call) => {
      const page = await (input.run_id === undefined
        ? listQueue(input, call)
        : listRun(input, call, input.run_id));
      if (page.items.length > 0) return page;
      return { ...page, warning: await names.warningAbout(call.caller, input) };
    }),

    handleMethod(mayStayInRun, async ({ org, wishes }) => ({
      may_stay: wishes.map(({ claimer, run_id, names_run }) => {
        callers.note(org, names_run ? run_id : undefined, claimer);
        const isHeld = holds.isHeld(org, schedule.teamOf(org, run_id));
        return !isHeld && (names_run || !matcher.hasWorkFor(org, claimer));
      }),
    })),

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
  terms: { lease_sec: number; idempotency?: Idempotency },
): Proposer<Claim> {
  const asked = { call, claimer: claim.claimer, ...terms, or_next: claim.work_item_id === undefined };
  return {
    propose: (run_id, work_item_id, is_held) =>
      callMethod(bus, proposeLease, { ...asked, run_id, work_item_id, is_held }, keyOf(run_id) ?? run_id),
    release: ({ lease_token }) => giveBackWork(bus, call, lease_token),
  };
}

function claimOf(input: Input<typeof claimWork>, { caller }: Call): OpenClaim {
  const { work_item_id } = input;
  return {
    org: caller.org,
    claimer: { ...workerClaimer(caller, input), names_item: work_item_id !== undefined },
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
