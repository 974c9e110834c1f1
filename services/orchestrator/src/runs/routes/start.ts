import {
  type Call,
  entryFor,
  everyTeamOf,
  type Input,
  isRefusal,
  noneNamed,
  type Output,
  Refusal,
  reachOf,
  runIdOf,
  type startRun,
} from '@synod/contracts';
import { authorOf, type Idempotency, idempotencyOf } from '@synod/eventing';
import { beginTrace } from '@synod/telemetry';
import type { Orchestrator } from '../../orchestrator.ts';
import { workspaceOf } from '../code/workspace.ts';
import { askingId } from '../concurrency.ts';
import { createRun } from '../engine/lifecycle.ts';
import { runTarget } from '../engine/runs.ts';
import { startIfRoom } from './admission.ts';

type Started = Output<typeof startRun>;

/** What only a trigger says of a start. */
interface Triggered {
  /** In place of the one that the input's key gives. The trigger has looked for its first answer. */
  idempotency?: Idempotency;
  requesters: string[];
}

export async function start(
  orchestrator: Orchestrator,
  input: Input<typeof startRun>,
  call: Call,
  triggered?: Triggered,
): Promise<Started> {
  const project = input.workspace?.project;
  // Read first, so that nothing can fail once the run is stored.
  const runners = project === undefined ? [] : await orchestrator.runners.seenBy(reachOf(call));
  const started = await startOrJoin(orchestrator, input, call, triggered);
  const offered = runners.flatMap(({ projects }) => projects.map(({ name }) => name));
  if (project === undefined || entryFor(offered, project) !== undefined) return started;
  return { ...started, warning: noneNamed('No connected runner has the project', project, offered) };
}

async function startOrJoin(
  orchestrator: Orchestrator,
  input: Input<typeof startRun>,
  call: Call,
  triggered?: Triggered,
): Promise<Started> {
  const { env, runs } = orchestrator;
  const { org, principal } = call.caller;
  const { harness_id, version_id, priority, hold } = input;
  if (harness_id === undefined && version_id === undefined) {
    throw new Refusal(
      'input.invalid',
      'Name what to run.',
      'Give harness_id or version_id. harness.list shows them.',
    );
  }
  // A repeat is answered even if the harness has changed since.
  const workspace = input.workspace && { ...input.workspace, ref: input.workspace.ref ?? 'HEAD' };
  // Stored fingerprints are of arguments with their defaults filled in.
  const filledIn = { ...input, ...(workspace && { workspace }) };
  const idempotency = triggered?.idempotency ?? idempotencyOf(call, filledIn);
  const first = !triggered && (await runs.repository.firstAnswer(org, idempotency));
  if (first) return first as Started;

  const wanted = { org, starter: call.caller, team: input.team, harness_id, version_id };
  const { team, ...version } = await orchestrator.versions.resolve(wanted);
  const { traceId, flags } = beginTrace(env.tracer, call);
  const eventsFor = (key: string): ReturnType<typeof createRun> =>
    createRun(version, {
      run_id: runIdOf(key),
      started_by: principal,
      requesters: triggered?.requesters,
      team,
      input: input.input ?? {},
      title: input.title ?? null,
      labels: input.labels,
      priority,
      budget: input.budget,
      workspace: workspaceOf(input.workspace),
      hold,
      trace_id: traceId,
      trace_flags: flags,
    });
  const own = eventsFor(call.key);
  const { concurrency } = own[0];

  async function create(key: string): Promise<Started> {
    const started = await runs.repository.execute({
      org,
      key,
      isNew: true,
      ...authorOf(call),
      tracestate: call.tracestate,
      idempotency,
      decide({ run }) {
        if (run) throw new Refusal('state.conflict', `${run.id} exists already.`, 'Start the run again.');
        return key === call.key ? own : eventsFor(key);
      },
      answer: ({ run }) => ({ run_id: runIdOf(key), status: run?.status ?? 'queued', trace_id: traceId }),
    });
    return concurrency && !hold ? afterAsking(orchestrator, org, started) : started;
  }

  if (concurrency?.when_full === 'join' || concurrency?.when_full === 'refuse')
    return startIfRoom(orchestrator, call, {
      harness_id: version.harness_id,
      team,
      concurrency,
      idempotency,
      create,
    });
  return create(call.key);
}

/** Asks for the run's slot before the answer goes out, so that starts queue in the order in which they were made. */
async function afterAsking({ runs, effects }: Orchestrator, org: string, started: Started): Promise<Started> {
  const target = runTarget(everyTeamOf(org), started.run_id);
  try {
    await effects.try(runs.streamOf(target), askingId(1));
    return { ...started, status: await runs.read(target, ({ status }) => status) };
  } catch (error) {
    // The run is stored, and its effect will be tried again.
    if (isRefusal(error, 'unavailable')) return started;
    throw error;
  }
}
