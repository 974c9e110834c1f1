import { type Environment, type Service, type Sweeper, serve } from '@synod/eventing';
import { listRoutes } from './lists.ts';
import { Projecting } from './projecting.ts';
import { projections } from './projections/index.ts';
import { runProjection } from './projections/runs.ts';
import { Tracing } from './traces/tracing.ts';

export { type RebuiltViews, rebuildViews } from './rebuild.ts';

export async function startProjector(env: Environment): Promise<Service> {
  const consumers = await Promise.all(
    projections.map((projection) => new Projecting(env, projection).start()),
  );
  const runs = consumers[projections.indexOf(runProjection)] as Sweeper;
  const tracing = env.tracer && new Tracing(env, env.tracer);
  const server = await serve(env, 'projector', [...listRoutes(env, runs.sweep), ...(tracing?.routes ?? [])]);
  const exporting = tracing?.start();
  return {
    async stop() {
      await exporting?.stop();
      await Promise.all([server, ...consumers].map((part) => part.stop()));
    },
  };
}
