import { type Environment, type Service, type Sweeper, serve } from '@synod/eventing';
import { Announcer } from './changes/announcer.ts';
import { changeRoutes } from './changes/feed.ts';
import { listRoutes } from './lists.ts';
import { Projecting } from './projecting.ts';
import { projections } from './projections/index.ts';
import { runProjection } from './projections/runs.ts';
import { Tracing } from './traces/tracing.ts';

export { type RebuiltViews, rebuildViews } from './rebuild.ts';

export async function startProjector(env: Environment): Promise<Service> {
  const announcer = new Announcer(env);
  const consumers = await Promise.all(
    projections.map((projection) =>
      new Projecting(env, projection, (view, rows) => announcer.stored(view, rows)).start(),
    ),
  );
  const runs = consumers[projections.indexOf(runProjection)] as Sweeper;
  const tracing = env.tracer && new Tracing(env, env.tracer);
  const server = await serve(env, 'projector', [
    ...listRoutes(env, runs.sweep),
    ...changeRoutes(env),
    ...(tracing?.routes ?? []),
  ]);
  const exporting = tracing?.start();
  return {
    async stop() {
      await exporting?.stop();
      await Promise.all([server, ...consumers].map((part) => part.stop()));
      await announcer.stop();
    },
  };
}
