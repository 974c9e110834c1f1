import { z } from 'zod';
import { carriedChanges, followedBranch, pinnedCode, runWorkspace, workspaceContext } from '../code.ts';
import { id } from '../fields.ts';
import { operation } from '../operation.ts';
import { claimWork } from '../operations/work.ts';
import { forgeRepository } from '../pushes.ts';
import { claimJob } from './operations.ts';

export const claimHarnessWork = operation({
  name: 'runner.claim_work',
  description:
    "Take a work item of a run that this runner's offers suit. Synod names the agent <runner>/<role>/<seat>, and the rest is as with work.claim.",
  toolset: 'work',
  scope: 'team',
  service: 'leases',
  roles: ['runner'],
  input: z.strictObject({
    ...claimJob.input.pick({ runner: true, offers: true, project_teams: true }).shape,
    ...claimWork.input.pick({ capabilities: true, lease_sec: true, wait_ms: true, idempotency_key: true })
      .shape,
  }),
  output: claimWork.output,
  refusals: ['idempotency.conflict'],
});

export const pinCommit = operation({
  name: 'runner.pin_commit',
  description:
    "Propose the commit that a run's ref stands for, and what else the run starts from. The first proposal holds, and is the answer to all. After a retry with a ref, it also takes the change sets as carried onto that commit.",
  toolset: 'work',
  scope: 'team',
  service: 'orchestrator',
  roles: ['runner'],
  input: z.strictObject({
    lease_token: id,
    ...pinnedCode.shape,
    carried: carriedChanges.optional(),
    followed: followedBranch.optional(),
  }),
  output: runWorkspace.extend({
    commit: z.string(),
    ...workspaceContext.pick({ submodules: true, change_sets: true, pushed: true, clashes: true }).shape,
  }),
  refusals: ['lease.lost', 'workspace.required'],
});

export const getGitCredential = operation({
  name: 'runner.get_credential',
  description:
    "Get what this runner's own git needs to fetch a run's repository, or to push it for a pull_request step. The run's harness must be one that the connection serves.",
  toolset: 'connections',
  scope: 'team',
  service: 'orchestrator',
  roles: ['runner'],
  audit: false,
  input: z.strictObject({ lease_token: id, ...forgeRepository.shape }),
  output: z.object({
    url: z.string().describe('The address to clone, which holds no credential.'),
    username: z.string(),
    password: z.string().describe('A secret, for basic authentication. Show it to no agent.'),
    expires_at_ms: z.number().nullable(),
  }),
  refusals: [
    'lease.lost',
    'workspace.required',
    'connection.forbidden',
    'connection.failed',
    'secret.missing',
  ],
});
