import {
  type Call,
  claimJob,
  type Input,
  type Job,
  keyOf,
  openJobs,
  reaches,
  reachOf,
  remitOf,
  runnerPollName,
} from '@synod/contracts';
import { callMethod, callOperation, type Environment, handle, handleMethod, Tracker } from '@synod/eventing';
import { type Agenda, isLive } from '../agenda.ts';
import { Claiming, type Proposer } from '../claiming.ts';
import { Matcher, type OpenClaim } from '../matcher.ts';
import type { LeasesPart, Teams } from '../part.ts';
import { reportQueue } from '../queue-metrics.ts';
import { Schedule } from '../schedule.ts';
import { sessionSource } from './sessions.ts';
import type { JobSource } from './source.ts';
import { taskSource } from './tasks.ts';

/** Every kind of job. One more is one more entry. */
const sources: JobSource[] = [taskSource, sessionSource];

function methodsFor(jobId: string): JobSource['methods'] {
  const source = sources.find(({ fold }) => jobId.startsWith(`${fold.kind.category}_`));
  if (!source) throw new Error(`${jobId} is of no kind of job.`);
  return source.methods;
}

/** Matches jobs to runners, in a matcher of their own so that no agent is offered one. */
export async function startJobs(env: Environment, teams: Teams): Promise<LeasesPart> {
  const matcher = new Matcher(teams.holds);
  reportQueue(env, 'jobs', matcher);
  const schedule = new Schedule(env, matcher, ({ org, key }, id) =>
    callMethod(env.bus, methodsFor(id).fire, { org, id }, key),
  );
  const open = new Map<string, Agenda>();

  function changed({ state }: { state: Agenda }): void {
    if (state.ended) open.delete(state.stream_id);
    else open.set(state.stream_id, state);
    schedule.update(state);
  }

  const trackers = sources.map(
    ({ fold }) =>
      new Tracker(env, {
        name: `leases_${fold.kind.category}`,
        fold,
        isLive,
        changed,
        dropped(agenda) {
          open.delete(agenda.stream_id);
          schedule.drop(agenda);
        },
      }),
  );
  const settled = async (): Promise<void> =>
    void (await Promise.all([...trackers, teams.budgets].map((each) => each.settled())));
  const tracking = await Promise.all(trackers.map((tracker) => tracker.start()));

  return {
    routes: [
      handle(claimJob, async (input, call, signals) => {
        signals.interrupted(runnerPollName(reachOf(call), input.runner));
        const leases = { env, matcher, schedule, settled };
        const claiming = new Claiming(leases, claimOf(input, call), jobProposer(env, input, call), signals);
        const found = await claiming.run(input.wait_ms ?? 0);
        return { job: typeof found === 'string' ? null : found.job };
      }),

      handleMethod(openJobs, async (reach) => {
        await settled();
        const jobs = [...open.values()]
          .filter(({ stream, belonging }) => stream.org === reach.org && reaches(reach, belonging.team))
          .map(({ stream_id: id, entries, belonging }) => ({
            id,
            ...belonging,
            needs: entries.get(id)?.offer?.needs.capabilities ?? [],
            leased: entries.get(id)?.open_from_ms === undefined,
          }));
        return { jobs: jobs.sort((a, b) => (a.id < b.id ? -1 : 1)) };
      }),
    ],
    async stop() {
      schedule.stop();
      await Promise.all(tracking.map((each) => each.stop()));
    },
  };
}

function claimOf({ runner_id, offers, project_teams }: Input<typeof claimJob>, call: Call): OpenClaim {
  const { org, principal } = call.caller;
  const remit = { ...remitOf(call.caller, 'runner'), project_teams };
  const claimer = { principal, agent_id: runner_id, capabilities: offers, remit };
  return { org, claimer, declined: new Set(), missed: false };
}

function jobProposer(
  { bus }: Environment,
  { runner_id, runner, lease_sec }: Input<typeof claimJob>,
  call: Call,
): Proposer<{ claimed: true; job: Job }> {
  return {
    async propose(job_id) {
      const proposal = { call, job_id, runner_id, runner, lease_sec };
      const { job } = await callMethod(bus, methodsFor(job_id).propose, proposal, keyOf(job_id) ?? job_id);
      return job ? { claimed: true, job } : { claimed: false, reason: 'taken' };
    },
    release({ job: { id, lease_token } }) {
      const { release } = methodsFor(id);
      return callOperation(bus, release, { lease_token }, { ...call, operation: release.name });
    },
  };
}
