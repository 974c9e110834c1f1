import type { RunEvent } from '@synod/contracts';
import { ExpressionError } from '@synod/harness';
import { awaitJoin } from '../code/joins.ts';
import { advanceAgentStep } from '../nodes/agent.ts';
import { advanceCommand } from '../nodes/command.ts';
import { advanceCouncil } from '../nodes/council/advance.ts';
import { advanceFanOut } from '../nodes/fan-out.ts';
import { advanceFlowNodes } from '../nodes/flow-nodes.ts';
import { advanceGate } from '../nodes/gate.ts';
import type { Run, Step } from '../state.ts';
import { completeStep, failStep, StepFailure } from '../steps/closing.ts';
import { evaluate, holds } from '../steps/expressions.ts';
import { advanceEnd } from './end.ts';

/** What a running step does next; nothing while it waits. A waiting step is asked often, so that must be cheap. */
export function advanceStep(run: Run, step: Step, nowMs: number): RunEvent[] {
  try {
    return awaitJoin(run, step) ?? advance(run, step, nowMs);
  } catch (error) {
    if (error instanceof StepFailure) return failStep(step, error.failure);
    if (error instanceof ExpressionError)
      return failStep(step, { code: 'expression.failed', message: error.message });
    throw error;
  }
}

function advance(run: Run, step: Step, nowMs: number): RunEvent[] {
  const { node } = step;
  switch (node.type) {
    case 'agent_task':
    case 'review':
      return advanceAgentStep(run, step, node, nowMs);
    case 'debate':
    case 'vote':
    case 'judge':
      return advanceCouncil(run, step, node, nowMs);
    case 'create_flow_nodes':
      return advanceFlowNodes(run, step, node);
    case 'condition':
      return completeStep(step, String(holds(run, step, node.expression)));
    case 'loop':
      if (node.until && holds(run, step, node.until)) return completeStep(step, 'done');
      return completeStep(step, step.iteration < node.max_iterations ? 'repeat' : 'exhausted');
    case 'human_gate':
      return advanceGate(run, step, node, nowMs);
    case 'parallel_group':
      return node.for_each ? advanceFanOut(run, step, node.for_each, nowMs) : completeStep(step, 'done');
    case 'transform':
      return completeStep(step, 'done', evaluate(run, step, node.expression));
    case 'command':
      return advanceCommand(run, step, node, nowMs);
    case 'end':
      return advanceEnd(run, step, node);
  }
}
