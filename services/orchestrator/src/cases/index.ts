import {
  checkPayload,
  type Failure,
  type HarnessProblem,
  hasEnded,
  isRefusal,
  type Json,
  MICRO_USD,
  millisecondsOf,
  type RunEvent,
  type RunStatus,
  runIdOf,
} from '@synod/contracts';
import {
  type Case,
  type CaseFile,
  checkStubs,
  type EdgeDocument,
  type Finding,
  type Harness,
  type HarnessDocument,
  type Path,
  toValidation,
} from '@synod/harness';
import { usageOf } from '../runs/budget/limits.ts';
import { workspaceOf } from '../runs/code/workspace.ts';
import { compiled } from '../runs/engine/compiled.ts';
import { createRun } from '../runs/engine/lifecycle.ts';
import { nextOf } from '../runs/flow.ts';
import type { Run } from '../runs/state.ts';
import { versionOf } from './children.ts';
import { checkExpectations, unmetExpectations } from './expectations.ts';
import { PlayedRun, placeOfViolation, Stage, Unplayable } from './stage.ts';
import { respond } from './world.ts';

const STARTER = { principal: 'starter' };
/** Before any time that a harness is likely to wait until. */
const START_MS = Date.UTC(2000, 0, 1);

/** A run as its case left it. */
export interface CaseRun {
  status: RunStatus;
  output: Json;
  error: Failure | null;
  /** Its steps in the order of their starts, without those that were skipped. */
  path: { node: string; outcome: string | null; status: string }[];
  /** With its children's. */
  usage: { work_items: number; cost_usd: number };
}

export interface CaseResult {
  /** Empty if the case has passed. */
  errors: HarnessProblem[];
  /** Undefined if the case could not start one. */
  run?: CaseRun;
  /** By harness, since children take edges too. */
  taken: Map<HarnessDocument, EdgeDocument[]>;
  /** The place of each stub that was asked for. */
  used: Path[];
}

function harnessOf(document: HarnessDocument): Harness {
  return compiled(versionOf(document).document).harness;
}

/**
 * Runs one case on the real engine, with its stubs for the outside world and a clock that jumps from each thing that
 * is due to the next. The documents must be valid.
 */
export function playCase(
  testCase: Case,
  { locate }: Pick<CaseFile, 'locate'>,
  root: HarnessDocument,
  others: HarnessDocument[] = [],
): CaseResult {
  const stubs = { steps: testCase.steps ?? {}, path: [...testCase.path, 'steps'] };
  const children = new Map(others.map((document) => [document.key, document]));
  const stage = new Stage(millisecondsOf(testCase.started_at) ?? START_MS, children, respond);
  const key = stage.newKey();
  const played = new PlayedRun(stage, key, stubs);

  function play(): Finding[] {
    const harness = harnessOf(root);
    const slips = [
      ...checkStubs(stubs, harness, new Map(others.map((document) => [document.key, harnessOf(document)]))),
      ...checkExpectations(testCase, harness),
    ];
    if (slips.length > 0) return slips;
    try {
      played.commit(startOf(testCase, root, key), STARTER);
      stage.playUntil(() => hasEnded(played.run.status));
      return unmetExpectations(testCase, played.run, played.visits);
    } catch (error) {
      if (error instanceof Unplayable) return error.findings;
      throw error;
    }
  }

  const { errors } = toValidation(play(), locate);
  const taken: CaseResult['taken'] = new Map();
  for (const { run, parent } of stage.runs.values()) {
    const document = (parent && children.get(run.harness.key)) || root;
    const edges = taken.get(document) ?? [];
    taken.set(document, edges);
    for (const { node, outcome } of run.steps)
      for (const to of nextOf(node, outcome)) edges.push({ from: node.key, to, on: outcome ?? undefined });
  }
  return {
    errors,
    run: stage.runs.size > 0 ? summaryOf(played.run) : undefined,
    taken,
    used: stage.usedStubs,
  };
}

/** A harness that needs a workspace gets one, unless its case names another. */
function startOf(testCase: Case, root: HarnessDocument, key: string): RunEvent[] {
  const { input = {}, title = null, budget, workspace, path } = testCase;
  try {
    checkPayload(input, 'The input');
    return createRun(versionOf(root), {
      run_id: runIdOf(key),
      started_by: STARTER.principal,
      input,
      title,
      budget,
      workspace: workspaceOf(workspace),
      priority: 0,
      hold: false,
      trace_id: key.padStart(32, '0'),
      trace_flags: '00',
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (error.code === 'workspace.required')
      return startOf({ ...testCase, workspace: { project: 'project' } }, root, key);
    throw new Unplayable([
      {
        code: 'case.start_refused',
        path: placeOfViolation([...path, 'input'], error.details),
        message: `A server would refuse this start with ${error.code}. ${error.message}`,
        hint: "Correct the case's input.",
      },
    ]);
  }
}

function summaryOf(run: Run): CaseRun {
  const { status, output, error, steps } = run;
  const { work_items, cost_micro_usd } = usageOf(run);
  return {
    status,
    output,
    error,
    path: steps
      .filter((step) => step.status !== 'skipped')
      .map((step) => ({ node: step.node.key, outcome: step.outcome, status: step.status })),
    usage: { work_items, cost_usd: cost_micro_usd / MICRO_USD },
  };
}
