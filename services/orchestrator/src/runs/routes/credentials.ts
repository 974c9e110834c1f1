import {
  type ForgeRepository,
  getGitCredential,
  isRepositoryName,
  issueGitCredential,
  Refusal,
} from '@synod/contracts';
import { callMethod, handle, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { codeOf } from '../code/workspace.ts';
import type { Lease, Run } from '../state.ts';
import { connectionUserOf } from './calls.ts';
import { fromLease } from './from-lease.ts';

/** The credential only passes through: it is in no commit, and in no stored answer. */
export function credentialRoute(orchestrator: Orchestrator): Route {
  return handle(getGitCredential, async (input, call) => {
    const { connection, repository } = input;
    const { answer } = await fromLease(orchestrator, call, input, {
      answer(run, lease) {
        checkMayAsk(run, lease, input);
        const access = lease.item.work.pushesCode ? 'write' : 'read';
        return { user: connectionUserOf(run), access } as const;
      },
    });
    const request = {
      org: call.caller.org,
      connection,
      repository,
      traceparent: call.traceparent,
      ...answer,
    };
    return callMethod(orchestrator.env.bus, issueGitCredential, request, `${connection}/${repository}`);
  });
}

function checkMayAsk(run: Run, lease: Lease, { connection, repository }: ForgeRepository): void {
  if (lease.runner === undefined) {
    const hint = 'Claim the work with runner.claim_work.';
    throw new Refusal('auth.forbidden', "Only a runner's own lease gets a forge's credential.", hint);
  }
  const { forge, workspace } = codeOf(run);
  const own = forge?.repository ?? (isRepositoryName(workspace.project) ? workspace.project : repository);
  if (repository.toLowerCase() === own.toLowerCase() && connection === (forge?.connection ?? connection))
    return;
  throw new Refusal(
    'connection.forbidden',
    `The run is on ${own}${forge ? ` of the connection "${forge.connection}"` : ''}, and gets no credential for anything else.`,
    "Give the project the same connection and repository in every runner's config.",
  );
}
