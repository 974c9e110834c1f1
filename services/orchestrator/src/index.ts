import { setMaxListeners } from 'node:events';
import { type Environment, Excerpts, Repository, type Service, serve } from '@synod/eventing';
import { Artifacts } from './artifacts/artifacts.ts';
import { artifactRoutes } from './artifacts/routes/index.ts';
import { Board } from './board/board.ts';
import { boardRoutes } from './board/routes.ts';
import { EffectDriver } from './effects/driver.ts';
import { Eraser } from './erasure/eraser.ts';
import { retentionAggregate } from './erasure/retention.ts';
import { erasables } from './erasure/routes/erasables.ts';
import { Housekeeping } from './erasure/routes/housekeeping.ts';
import { erasureRoutes } from './erasure/routes/index.ts';
import { Heartbeats } from './liveness/heartbeats.ts';
import { Reachability } from './liveness/reachability.ts';
import type { Orchestrator } from './orchestrator.ts';
import { runnerRoutes } from './runners/routes.ts';
import { Runners } from './runners/runners.ts';
import { Runs } from './runs/engine/runs.ts';
import { approvalRoutes } from './runs/routes/approvals.ts';
import { childRoutes } from './runs/routes/children.ts';
import { claimRoutes } from './runs/routes/claims.ts';
import { codeRoutes } from './runs/routes/code.ts';
import { councilRoutes } from './runs/routes/council.ts';
import { deadlineRoutes } from './runs/routes/deadlines.ts';
import { runEffects } from './runs/routes/effects.ts';
import { historyRoutes } from './runs/routes/history.ts';
import { manyRunsRoutes } from './runs/routes/many-runs.ts';
import { runOrigins } from './runs/routes/origins.ts';
import { runRoutes } from './runs/routes/runs.ts';
import { slotEffects } from './runs/routes/slot-effects.ts';
import { traceRoutes } from './runs/routes/traces.ts';
import { workRoutes } from './runs/routes/work.ts';
import { Versions } from './runs/versions.ts';
import { heldLeasesOf } from './runs/work/held-leases.ts';
import { sessionEffects } from './sessions/routes/closing.ts';
import { sessionRoutes } from './sessions/routes/index.ts';
import { Sessions } from './sessions/sessions.ts';
import { slotsAggregate } from './slots/state.ts';
import { delegatingRoutes } from './tasks/routes/delegating.ts';
import { executingRoutes } from './tasks/routes/executing.ts';
import { steeringRoutes } from './tasks/routes/steering.ts';
import { Tasks } from './tasks/tasks.ts';
import { teamRoutes } from './teams/routes.ts';
import { Teams } from './teams/teams.ts';
import { triggerRoutes } from './triggers/routes.ts';
import { firingEffects, triggerEffects } from './triggers/schedules.ts';
import { Triggers } from './triggers/triggers.ts';

export async function startOrchestrator(env: Environment): Promise<Service> {
  const reachability = new Reachability(env);
  const heartbeats = new Heartbeats(env, reachability);
  const runs = new Runs(env);
  const eraser = new Eraser(env);
  const orchestrator: Orchestrator = {
    env,
    runs,
    versions: new Versions(env),
    heldLeases: new Excerpts(env, runs.repository, ({ run }) => run && heldLeasesOf(run)),
    slots: new Repository(env, slotsAggregate),
    effects: new EffectDriver(env, eraser),
    eraser,
    retention: new Repository(env, retentionAggregate),
    origins: runOrigins({ runs, heartbeats }),
    artifacts: new Artifacts(env),
    board: new Board(env),
    tasks: new Tasks(env, heartbeats),
    sessions: new Sessions(env),
    teams: new Teams(env),
    runners: new Runners(env),
    triggers: new Triggers(env),
    heartbeats,
    reachability,
  };
  const routes = [
    runRoutes,
    childRoutes,
    manyRunsRoutes,
    historyRoutes,
    traceRoutes,
    claimRoutes,
    workRoutes,
    codeRoutes,
    approvalRoutes,
    deadlineRoutes,
    councilRoutes,
    artifactRoutes,
    boardRoutes,
    runnerRoutes,
    delegatingRoutes,
    steeringRoutes,
    executingRoutes,
    sessionRoutes,
    triggerRoutes,
    teamRoutes,
    erasureRoutes,
  ];
  // A call to another system may take minutes. It goes on in the connector, and the next replica takes its result.
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  eraser.know(...erasables(orchestrator));
  const housekeeping = new Housekeeping(orchestrator);
  const effects = orchestrator.effects
    .host(runEffects(orchestrator, stopping.signal))
    .host(slotEffects(orchestrator))
    .host(triggerEffects(orchestrator))
    .host(firingEffects(orchestrator))
    .host(sessionEffects(orchestrator));
  const server = await serve(env, 'orchestrator', [
    effects.route,
    housekeeping.route,
    ...routes.flatMap((routesOf) => routesOf(orchestrator)),
  ]);
  const probes = reachability.start();
  const rounds = housekeeping.start();
  return {
    async stop() {
      stopping.abort();
      await Promise.all([server.stop(), probes.stop(), rounds.stop()]);
    },
  };
}
