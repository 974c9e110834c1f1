import { type Json, jsonBytes } from '@synod/contracts';
import type { Run, Step } from '../state.ts';
import { roundIn } from './council/state.ts';
import { councilOutput } from './council/views.ts';
import type { FanOut } from './fan-out.ts';

/**
 * The output of a step that release 0.1.0 completed, which did not record it. These are that release's rules,
 * and they must never change: whoever changes `councilOutput` first copies it here.
 */
export function unrecordedOutput(run: Run, step: Step): Json {
  const round = roundIn(step);
  if (round) {
    const output = councilOutput(run, round, round.decision);
    run.data_bytes += jsonBytes(output);
    return output;
  }
  if (step.node.type === 'parallel_group' && step.own) {
    const { completed, failures } = step.own as FanOut;
    return {
      results: completed.map((item) => item?.completion?.output ?? null),
      failures: failures.toSorted((a, b) => a.index - b.index),
    };
  }
  if (step.node.type === 'human_gate' && step.approval) {
    const { status, decisions, subject } = step.approval.view;
    const last = status === 'expired' ? undefined : decisions.at(-1);
    return {
      decision: last?.decision ?? null,
      comment: last?.comment ?? null,
      decided_by: last?.decided_by ?? null,
      subject,
    };
  }
  return step.items[0]?.completion?.output ?? null;
}
