import {
  type ForgeRepository,
  type GitCredential,
  getGitCredential,
  isRefusal,
  type Refusal,
  type WorkspaceContext,
} from '@synod/contracts';
import { isOnlyOnForge } from '../workspace/project.ts';
import type { WorkLease } from './lease.ts';
import { AttemptFailure, type Backoff, Postponement, type Setback } from './setbacks.ts';

const FORGE_BACKOFF: Backoff = { firstSec: 1, longestSec: 120 };

/** A project's repository on a forge, with the credential that this attempt's git is given. */
export type Forge = ForgeRepository & GitCredential;

/** Undefined where the run needs nothing of a forge. It is asked anew for each attempt, and kept nowhere. */
export async function forgeOf(
  { runner, claim, stop }: WorkLease,
  { project, pushes }: WorkspaceContext,
): Promise<Forge | undefined> {
  const config = runner.workspaces.project(project);
  const { connection, repository = project } = config;
  if (connection === undefined || !(pushes || isOnlyOnForge(config))) return undefined;
  const { lease_token, traceparent } = claim;
  const credential = await runner.connection
    .call(getGitCredential, { lease_token, connection, repository }, { traceparent, signal: stop })
    .catch((error: unknown) => {
      throw isRefusal(error) ? setbackFor(error, repository) : error;
    });
  return { connection, repository, ...credential };
}

function setbackFor({ code, message: cause, hint, details }: Refusal, repository: string): Setback {
  const message = `There is no credential for ${repository}. ${cause}`;
  const final = (facts: AttemptFailure['facts']): Setback =>
    new AttemptFailure(`${message} ${hint}`, { ...facts, retryable: false });
  switch (code) {
    case 'connection.forbidden':
    case 'secret.missing':
      return final({ code });
    case 'not_found':
      return final({ code: details?.status ? 'forge.not_found' : 'connection.missing' });
    case 'unavailable':
    case 'rate.limited':
      return new Postponement(message, FORGE_BACKOFF);
    default:
      return new AttemptFailure(`${message} ${hint}`, { code: 'workspace.unavailable' });
  }
}
