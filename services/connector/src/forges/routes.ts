import {
  type CallAction,
  type CallResult,
  callCheckBranch,
  callListRepositories,
  callPutPullRequest,
  closePullRequest,
  forgeTypes,
  isOwnerName,
  isRefusal,
  isRepositoryName,
  issueGitCredential,
  POLL_PATIENCE_MS,
  pollPullRequest,
  Refusal,
  type RepositoryUse,
} from '@synod/contracts';
import { type Environment, handleMethod, type Route } from '@synod/eventing';
import { stepCallRoute } from '../calls/step-calls.ts';
import type { Connections } from '../connections/connections.ts';
import type { Line } from '../connections/line.ts';
import { type Forge, ForgeError } from './adapters/forge.ts';
import { failureOf } from './failures.ts';
import { type Forges, ownerOf } from './forges.ts';
import { checkBranch, closeOwn, putPullRequest } from './pull-requests.ts';
import { listRepositories } from './repositories.ts';
import { Watches } from './watches.ts';

/** Of a call's timeout, the share that it may spend waiting for a rate limit. */
const PATIENT_SHARE = 0.75;

export function forgeRoutes(
  env: Environment,
  connections: Connections,
  forges: Forges,
  publicUrl?: string,
): Route[] {
  const watches = new Watches(env.clock, connections, forges);

  function stepRoute<Request extends { owner: string } | { repository: string }, Answer>(
    action: CallAction<Request, Answer>,
    perform: (forge: Forge, request: Request) => Promise<CallResult<Answer>>,
  ): Route {
    return stepCallRoute(connections, action, forgeTypes, async (line, { request, timeout_sec }) => {
      const [subject, owner] =
        'owner' in request
          ? [request.owner, request.owner]
          : [request.repository, ownerOf(request.repository)];
      if (!mayOwn(line, owner) || !('owner' in request || isRepositoryName(subject)))
        return { result: 'refused', failure: { code: 'forge.not_found', message: notAName(subject) } };
      try {
        return await perform(await forges.open(line, owner, timeout_sec * 1000 * PATIENT_SHARE), request);
      } catch (error) {
        if (!(error instanceof ForgeError)) throw error;
        return { result: 'refused', failure: failureOf(error, line, subject) };
      }
    });
  }

  /** Refuses with `not_found` or `connection.failed` where the forge says no. */
  async function use<Answer>(
    { org, connection, user, repository, traceparent }: RepositoryUse,
    patienceMs: number,
    perform: (forge: Forge, line: Line) => Promise<Answer>,
  ): Promise<Answer> {
    const line = await connections.open(org, connection, { types: forgeTypes, user, traceparent });
    if (!isRepositoryName(repository) || !mayOwn(line, ownerOf(repository)))
      throw new Refusal('input.invalid', notAName(repository), 'Give one such as acme/shop.');
    try {
      return await perform(await forges.open(line, ownerOf(repository), patienceMs), line);
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      const { code, message, details } = failureOf(error, line, repository);
      const hint = 'Check the name, and the connection with connection.test.';
      throw new Refusal(
        code === 'forge.not_found' ? 'not_found' : 'connection.failed',
        message,
        hint,
        details,
      );
    }
  }

  return [
    stepRoute(callListRepositories, async (forge, query) => ({
      result: 'answered',
      answer: { repositories: await listRepositories(forge, query) },
    })),
    stepRoute(callCheckBranch, checkBranch),
    stepRoute(callPutPullRequest, (forge, wish) => putPullRequest(forge, wish, publicUrl)),
    handleMethod(pollPullRequest, (watch) => watches.poll(watch)),

    handleMethod(issueGitCredential, (request) =>
      use(request, 0, async (forge, { connection }) => ({
        url: `${connection.url?.replace(/\/+$/, '')}/${request.repository}.git`,
        ...(await forge.gitLogin(request.repository, request.access)),
      })),
    ),

    handleMethod(closePullRequest, async (request) => {
      try {
        return { state: await use(request, POLL_PATIENCE_MS, (forge) => closeOwn(forge, request)) };
      } catch (error) {
        if (isRefusal(error, 'rate.limited')) return { again_in_ms: Number(error.details?.retry_after_ms) };
        // A credential may be renewed, but a repository that is archived or out of reach stays so.
        const isFinal =
          isRefusal(error, 'not_found', 'connection.forbidden', 'input.invalid') ||
          (isRefusal(error, 'connection.failed') && (error.details?.status ?? 401) !== 401);
        if (!isFinal) throw error;
        env.log.warn({ err: error, run_id: request.run_id }, 'A pull request could not be closed');
        return { state: null };
      }
    }),
  ];
}

/** Only GitLab has owners within owners. Elsewhere a further slash would lead to another part of the API. */
function mayOwn({ connection }: Line, owner: string): boolean {
  return isOwnerName(owner) && (connection.type === 'gitlab' || !owner.includes('/'));
}

function notAName(text: string): string {
  return `${JSON.stringify(text.slice(0, 300))} cannot be the name of an owner or a repository on this forge.`;
}
