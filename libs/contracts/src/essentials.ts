import { type Operation, toolsets } from './operation.ts';
import { getArtifact, putArtifact } from './operations/artifacts.ts';
import {
  addClaim,
  addEvidence,
  castVote,
  recordDecision,
  respondCritique,
  reviseProposal,
  seatArguments,
  submitCritique,
  submitProposal,
} from './operations/council.ts';
import { applyHarness, getHarness, listHarnesses } from './operations/harness.ts';
import { cancelRun, getRun, startRun } from './operations/runs.ts';
import { getTaskResult, getTaskStatus, runSubagent } from './operations/tasks.ts';
import { claimWork, completeWork, failWork, heartbeatWork, readWorkContext } from './operations/work.ts';

/** The toolset for a model. It draws on the others, so it is no operation's own. */
export const ESSENTIALS = 'essentials';

/** What a client may ask to have listed. */
export const listableToolsets = [ESSENTIALS, ...toolsets] as const;

/** The lease token says all of these. */
const SEAT = [...seatArguments.filter((name) => name !== 'lease_token'), 'idempotency_key'];
const HELD = ['work_item_id'];
const FOR_RUNNERS = ['diff', 'discarded_files', 'sandbox_denials', 'code', 'details'];

/**
 * Enough to apply a harness, start and follow a run, do any kind of work and delegate a task. With each operation
 * are the arguments that its listing leaves out, as a model pays for reading them and seldom needs them.
 */
export const essentials: ReadonlyMap<Operation, readonly string[]> = new Map<Operation, readonly string[]>([
  [applyHarness, ['idempotency_key']],
  [getHarness, []],
  [listHarnesses, ['team', 'limit']],
  [startRun, ['version_id', 'labels', 'priority', 'hold']],
  [getRun, []],
  [cancelRun, []],
  [claimWork, HELD],
  [heartbeatWork, [...HELD, 'usage']],
  [readWorkContext, [...HELD, 'max_chars']],
  [completeWork, [...HELD, ...FOR_RUNNERS]],
  [failWork, [...HELD, ...FOR_RUNNERS, 'usage']],
  [submitProposal, SEAT],
  [reviseProposal, SEAT],
  [addClaim, SEAT],
  [addEvidence, SEAT],
  [submitCritique, SEAT],
  [respondCritique, SEAT],
  [castVote, SEAT],
  [recordDecision, SEAT],
  [getArtifact, [...HELD, 'limit']],
  [putArtifact, [...HELD, 'run_id', 'idempotency_key']],
  [runSubagent, ['profile', 'session_policy', 'task_name']],
  [getTaskStatus, ['detail']],
  [getTaskResult, ['raw']],
]);
