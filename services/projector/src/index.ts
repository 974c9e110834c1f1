import { type Environment, type Service, type Sweeper, serve } from '@synod/eventing';
import { Announcer } from './changes/announcer.ts';
import { changeRoutes } from './changes/feed.ts';
import { erasureRoutes } from './erasure.ts';
import { Bookkeeper } from './ledger/bookkeeper.ts';
import { Ledger } from './ledger/ledger.ts';
import { ledgerRoutes } from './ledger/routes.ts';
import { listRoutes } from './lists.ts';
import { Projecting, type Projector } from './projecting.ts';
import { projections } from './projections/index.ts';
import { runProjection } from './projections/runs.ts';
import { Tracing } from './traces/tracing.ts';

export { type RebuiltViews, rebuildViews } from './rebuild.ts';

export async function startProjector(env: Environment): Promise<Service> {
  const announcer = new Announcer(env);
  const ledger = new Ledger(env);
  const booking = new Bookkeeper(env, ledger).start();
  const consumers = await Promise.all(
    projections.map((projection) =>
      new Projecting(env, projection, (view, rows) => announcer.stored(view, rows)).start(),
    ),
  );
  const bookkeeper = await booking;
  const runs = consumers[projections.indexOf(runProjection)] as Sweeper;
  const tracing = env.tracer && new Tracing(env, env.tracer);
  const server = await serve(env, 'projector', [
    ...listRoutes(env, runs.sweep),
    ...changeRoutes(env),
    ...erasureRoutes(env, new Map(projections.map((each, index) => [each, consumers[index] as Projector]))),
    ...ledgerRoutes(env, ledger, bookkeeper, runs.sweep),
    ...(tracing ? [tracing.duty.route] : []),
  ]);
  const exporting = tracing?.start();
  return {
    async stop() {
      await exporting?.stop();
      await Promise.all([server, bookkeeper, ...consumers].map((part) => part.stop()));
      await announcer.stop();
    },
  };
}
