import { teamHold } from '@synod/contracts';
import { type Environment, handleMethod, type Service, serve } from '@synod/eventing';
import { startJobs } from './jobs/jobs.ts';
import { queryRoutes } from './queries/routes.ts';
import { Budgets } from './teams/budgets.ts';
import { Holds } from './teams/holds.ts';
import { startWork } from './work.ts';

/** Every replica tracks every live run and job, so any of them can match any claim and fire any deadline. */
export async function startLeases(env: Environment): Promise<Service> {
  const holds = new Holds();
  const budgets = new Budgets(env, holds);
  const teams = { holds, budgets };
  const [following, ...parts] = await Promise.all([
    budgets.start(),
    startWork(env, teams),
    startJobs(env, teams),
  ]);
  const server = await serve(env, 'leases', [
    ...parts.flatMap(({ routes }) => routes),
    ...queryRoutes(env),
    handleMethod(teamHold, async ({ org, team }) => {
      await budgets.settled();
      return { hold: holds.explain(org, team) };
    }),
  ]);
  return {
    async stop() {
      await server.stop();
      await Promise.all([following, ...parts].map((part) => part.stop()));
    },
  };
}
