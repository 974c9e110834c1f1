import type { WorkspaceFailureCode } from '@synod/contracts';
import { WorkspaceFailure } from '../workspace/failure.ts';

/** What git says when a forge has answered no. The first that matches holds. */
const REFUSALS: [said: RegExp, code: WorkspaceFailureCode, cause: string][] = [
  [/\[remote rejected\]/, 'forge.refused', 'The forge turned it down.'],
  // Its status is that of a missing permission, but no credential would help.
  [/^remote: .*\b(archived|read-only)\b/im, 'forge.refused', 'The repository is archived or read-only.'],
  [
    /could not read Username|Authentication failed|returned error: 401/,
    'forge.unauthorized',
    "The connection's credential is wrong, expired or revoked. Renew its secret.",
  ],
  [/returned error: 403/, 'forge.unauthorized', "The connection's credential lacks a permission for that."],
  [
    /returned error: 30\d/,
    'forge.not_found',
    'The repository was renamed or moved. Start a run on its present name.',
  ],
  [
    /^fatal: repository '.*' not found/m,
    'forge.not_found',
    "The forge does not have the repository, or the connection's account may not see it.",
  ],
];

/** Undefined for trouble that may pass, such as an outage. `failed` is a sentence on what could not be done. */
export function forgeRefusal(failed: string, gitSaid: string): WorkspaceFailure | undefined {
  const [, code, cause] = REFUSALS.find(([said]) => said.test(gitSaid)) ?? [];
  const lines = gitSaid.split('\n').filter((line) => !/^remote:\s*(error:)?\s*$/.test(line));
  const quoted = lines.map((line) => line.trimEnd()).join('\n');
  return code && new WorkspaceFailure(code, `${failed} ${cause} git said: ${quoted}`);
}
