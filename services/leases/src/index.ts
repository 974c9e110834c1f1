import { type Environment, type Service, serve } from '@synod/eventing';
import { startJobs } from './jobs/jobs.ts';
import { queryRoutes } from './queries/routes.ts';
import { startWork } from './work.ts';

/** Every replica tracks every live run and job, so any of them can match any claim and fire any deadline. */
export async function startLeases(env: Environment): Promise<Service> {
  const parts = await Promise.all([startWork(env), startJobs(env)]);
  const server = await serve(env, 'leases', [...parts.flatMap(({ routes }) => routes), ...queryRoutes(env)]);
  return {
    async stop() {
      await server.stop();
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}
