import type { RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { describeViolations } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { cancelStep, completeStep, failStep } from '../steps/closing.ts';
import { evaluate, scopeOf } from '../steps/expressions.ts';
import { combinedOutput } from '../steps/sources.ts';

export function end(node: NodeOf<'end'>): Behaviour {
  return {
    advance: (run, step) => advance(run, step, node),
    endsRun: node.status,
    seesCode: node.status === 'completed',
  };
}

/** No edge leaves an end, so failing its step fails the run. */
function advance(run: Run, step: Step, node: NodeOf<'end'>): RunEvent[] {
  if (node.status === 'failed') {
    const message =
      node.message?.render(scopeOf(run, step)) ?? `The run reached the failing end "${node.key}".`;
    return failStep(step, { code: 'run.failed', message });
  }

  const output = node.output ? evaluate(run, step, node.output) : combinedOutput(step.sources);
  const violations = run.harness.output_schema?.check(output) ?? [];
  if (violations.length > 0) {
    return failStep(step, {
      code: 'output.schema_violation',
      message: `The run's output does not match the harness's output schema: ${describeViolations(violations)}`,
      details: { errors: violations },
    });
  }
  const others = [...run.running].filter((other) => other !== step);
  return [...others.flatMap(cancelStep), ...completeStep(step, null), { type: 'RunCompleted', output }];
}
