import {
  type Call,
  everyTeamOf,
  type Input,
  type Job,
  type JobProposal,
  type JsonObject,
  Refusal,
  reachOf,
  releaseSession,
  renewSession,
  reportSession,
  resetSessions,
  type SessionOrder,
  type SessionPlan,
  sessionMethods,
  teamFilter,
} from '@synod/contracts';
import { authorOf, handle, handleMethod, type Route } from '@synod/eventing';
import { jobTarget, leasedJob, newJobToken } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { type Content, Pack } from '../content.ts';
import { closeIfAbandoned } from '../deadlines.ts';
import {
  close,
  connectAgain,
  currentSessionLease,
  grantSession,
  isSessionHeldWith,
} from '../rules/lifecycle.ts';
import { isRepeat, packed, takeReport } from '../rules/reports.ts';
import { ifMissing } from '../sessions.ts';
import { nextReportBlob } from '../state/ledger.ts';
import { type Order, orderTypes, type Session, waitingOrders } from '../state/session.ts';
import { Wait } from '../wait.ts';

const NEWS_FOR_A_RUNNER = new Set<string>([...orderTypes, 'SessionClosed']);

/** What the lease manager and the runners ask about a session. */
export function hostingRoutes(orchestrator: Orchestrator): Route[] {
  const { env, sessions, heartbeats } = orchestrator;
  return [
    handleMethod(sessionMethods.propose, async (proposal) => ({
      job: (await lease(orchestrator, proposal).catch(ifMissing)) ?? null,
    })),

    handleMethod(sessionMethods.fire, async ({ org, id }) => ({
      due_at_ms: await closeIfAbandoned(orchestrator, jobTarget('session', everyTeamOf(org), id)),
    })),

    handle(renewSession, async ({ lease_token, after, wait_ms }, call, signals) => {
      const { org } = call.caller;
      const target = leasedJob('session', reachOf(call), lease_token);
      const held = currentSessionLease(await sessions.read(target), lease_token);
      await heartbeats.renew(org, held);
      const ordersIn = (session: Session): Order[] => {
        currentSessionLease(session, lease_token);
        return waitingOrders(session).filter(({ number }) => number > after);
      };
      const session = await sessions.waitFor(
        target,
        new Wait(env.clock, wait_ms, signals),
        (now) => ordersIn(now).length > 0,
        (events) => events.some(({ type }) => NEWS_FOR_A_RUNNER.has(type)),
      );
      return {
        orders: await Promise.all(ordersIn(session).map((order) => spelt(sessions.content, org, order))),
      };
    }),

    handle(reportSession, async (input, call) => {
      await store(orchestrator, input, call);
      return {};
    }),

    handle(releaseSession, async ({ lease_token }, call) => {
      await sessions.change(
        leasedJob('session', reachOf(call), lease_token),
        authorOf(call),
        (session, nowMs) => {
          currentSessionLease(session, lease_token);
          return session.connection.isReady
            ? close(session, 'runner_stopped')
            : [connectAgain(session, nowMs)];
        },
      );
      return {};
    }),

    handle(resetSessions, async ({ runner_id }, call) => {
      const targets = await sessions.listings.open(call.caller.org, {
        runner_id,
        team: teamFilter(reachOf(call)),
      });
      const lose = (session: Session): ReturnType<typeof close> =>
        session.connection.lease && session.connection.runner_id === runner_id
          ? close(session, 'runner_lost')
          : [];
      await Promise.all(
        targets.map((target) => sessions.change(target, authorOf(call), lose).catch(ifMissing)),
      );
      return {};
    }),
  ];
}

async function lease({ sessions }: Orchestrator, proposal: JobProposal): Promise<Job | undefined> {
  const { call, job_id, runner, runner_id, lease_sec } = proposal;
  const target = jobTarget('session', reachOf(call), job_id);
  // It is read before the grant, so that a failure leaves no lease that nobody holds.
  const progress = await sessions.show(target, (view) => view.progress());
  const token = newJobToken(target);
  const actor = { principal: call.caller.principal, agent_id: runner };
  const session = await sessions.change(target, { actor }, (offered, nowMs) =>
    grantSession(offered, { runner_id, token, lease_sec }, nowMs),
  );
  if (!isSessionHeldWith(session, token)) return undefined;
  const { created, native_id, config, wasPrompted: was_prompted, connection } = session;
  const order: SessionPlan = {
    subagent: created.subagent,
    project: created.project,
    cwd: created.cwd,
    earlier: native_id === undefined ? null : { native_id, config, was_prompted, progress },
  };
  return {
    kind: 'session',
    id: job_id,
    lease_token: token,
    traceparent: connection.traceparent,
    team: created.team,
    order,
  };
}

/** An order as its runner gets it, with the caller's words. */
async function spelt(content: Content, org: string, { number, event }: Order): Promise<SessionOrder> {
  switch (event.type) {
    case 'TurnStarted':
      return { number, kind: 'prompt', text: (await content.read<string>(org, event.text)) ?? '' };
    case 'RequestDecided': {
      const { item_id, decision, option_id } = event;
      const answer = await content.read<JsonObject>(org, event.content);
      return { number, kind: 'decide', item_id, decision, option_id, content: answer };
    }
    case 'ConfigRequested':
      return { number, kind: 'set_config', config_id: event.config_id, value: event.value };
    case 'CancelRequested':
      return { number, kind: 'cancel' };
    case 'CloseRequested':
      return { number, kind: 'close' };
  }
}

async function store(
  { sessions }: Orchestrator,
  input: Input<typeof reportSession>,
  call: Call,
): Promise<void> {
  const { lease_token: token, number, news } = input;
  const target = leasedJob('session', reachOf(call), token);
  const seen = await sessions.read(target);
  if (isRepeat(seen, token, number)) return;
  currentSessionLease(seen, token);
  const next = seen.connection.reports + 1;
  if (number > next)
    throw new Refusal('state.conflict', `Report ${next} is missing.`, 'Send reports in order.');

  const pack = new Pack(nextReportBlob(seen));
  const before = news.progress && (await sessions.show(target, (view) => view.progress()));
  const report = packed(news, pack, before ?? undefined);
  await sessions.content.store(target.org, pack);
  const spent = await sessions.execute(
    target,
    authorOf(call),
    (session, nowMs) => takeReport(session, { token, number }, report, nowMs),
    (_session, { ledger }) => ledger.lastSpent(),
  );
  // Each form of a growing reply replaces the one before, so only the last stays in the store.
  await sessions.content.erase(target.org, spent);
}
