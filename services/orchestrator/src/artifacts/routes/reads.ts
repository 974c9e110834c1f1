import { buffer } from 'node:stream/consumers';
import {
  type ArtifactView,
  type Call,
  checkCursor,
  getArtifact,
  hasRoleSomewhere,
  type Input,
  leaseRequired,
  listArtifacts,
  type Output,
  pageOf,
} from '@synod/contracts';
import { callOperation, fromStore, handle, isErased, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { hasLease } from '../../origins.ts';
import { callerMayRead, leaseMayRead, withoutAuthor } from '../access.ts';
import { noSuchArtifact } from '../artifacts.ts';
import { cutPage, SPARE_BYTES } from '../content.ts';

const LIST_PAGE = 1000;

export function artifactReadRoutes(orchestrator: Orchestrator): Route[] {
  return [
    handle(getArtifact, async (input, call) => {
      const start = Number(checkCursor(input.cursor, /^\d{1,10}$/) ?? 0);
      const artifact = await readable(orchestrator, input, call);
      await checkNotErased(orchestrator, call.caller.org, artifact);
      return {
        ...artifact,
        ...(await contentPage(orchestrator, call.caller.org, artifact, start, input.limit)),
      };
    }),

    // The projector hands on the calls that come from a lease.
    handle(listArtifacts, async (input, call) => {
      if (!hasLease(input)) throw leaseRequired(call.operation);
      const runId = orchestrator.origins.runOf(call, input.lease_token);
      const all = await artifactsOfRun(orchestrator, call, runId, input.cursor);
      // Paging follows the filter, so that neither a cursor nor a short page tells of a hidden artifact.
      const visible = await orchestrator.origins.look(call, input, (holder) =>
        all.filter((artifact) => leaseMayRead(holder, artifact)),
      );
      const { entries, next_cursor } = pageOf(visible, input.limit, ({ artifact_id }) => artifact_id);
      return { artifacts: entries.map(withoutAuthor), next_cursor };
    }),
  ];
}

async function readable(
  orchestrator: Orchestrator,
  input: Input<typeof getArtifact>,
  call: Call,
): Promise<ArtifactView> {
  const { caller } = call;
  const artifact = await orchestrator.artifacts.load(caller.org, input.artifact_id);
  if (hasLease(input)) {
    const shown = await orchestrator.origins.look(call, input, (holder) =>
      artifact && leaseMayRead(holder, artifact.view) ? withoutAuthor(artifact.view) : undefined,
    );
    if (shown) return shown;
  } else if (!(['viewer', 'delegate', 'runner'] as const).some((role) => hasRoleSomewhere(caller, role))) {
    throw leaseRequired(call.operation);
  } else if (artifact && callerMayRead(caller, artifact)) {
    return artifact.view;
  }
  throw noSuchArtifact(input.artifact_id);
}

/** An erasure seals the run at once, and reaches its artifacts only once a projector has named them. */
async function checkNotErased(
  { origins }: Orchestrator,
  org: string,
  { run_id, artifact_id }: ArtifactView,
): Promise<void> {
  if (run_id === null) return;
  await origins.checkRun(org, run_id).catch((error: unknown) => {
    throw isErased(error) ? noSuchArtifact(artifact_id) : error;
  });
}

async function contentPage(
  { artifacts, env }: Orchestrator,
  org: string,
  { artifact_id, form, size }: ArtifactView,
  start: number,
  limit: number,
): Promise<Pick<Output<typeof getArtifact>, 'text' | 'base64' | 'next_cursor'>> {
  if (form === 'uri' || size === null || limit === 0) return { next_cursor: null };
  const content = await artifacts.open(org, artifact_id, {
    start,
    end: Math.min(start + limit + SPARE_BYTES, size),
  });
  const page = cutPage(await fromStore(env.log, buffer(content)), form, limit);
  const end = start + page.length;
  return {
    [form]: page.toString(form === 'text' ? 'utf8' : 'base64'),
    next_cursor: end < size ? String(end) : null,
  };
}

async function artifactsOfRun(
  { env }: Orchestrator,
  call: Call,
  run_id: string,
  after: string | undefined,
): Promise<ArtifactView[]> {
  const asViewer: Call = { ...call, caller: { ...call.caller, roles: ['viewer'] } };
  const all: ArtifactView[] = [];
  for (let cursor = after; ; ) {
    const page = await callOperation(env.bus, listArtifacts, { run_id, limit: LIST_PAGE, cursor }, asViewer);
    all.push(...page.artifacts);
    if (page.next_cursor === null) return all;
    cursor = page.next_cursor;
  }
}
