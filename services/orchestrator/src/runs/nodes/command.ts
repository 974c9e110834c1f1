import type { RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import type { Run, Step } from '../state.ts';
import { completeStep, failStep } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';
import { openItems } from './agent.ts';

export function advanceCommand(run: Run, step: Step, node: NodeOf<'command'>, nowMs: number): RunEvent[] {
  const [item] = step.items;
  if (!item) {
    const scope = scopeOf(run, step);
    return openItems(run, step, [{ command: node.run.map((argument) => argument.render(scope)) }], nowMs);
  }
  if (!item.completion) return item.error ? failStep(step, item.error) : [];
  const { output } = item.completion;
  if (output.passed || !node.check) return completeStep(step, 'done');
  const message = output.setup_failed
    ? `The command of "${node.key}" did not run: on top of the run's changes, the project's setup exited with ${output.exit_code}.`
    : `The command of "${node.key}" exited with ${output.exit_code}.`;
  return failStep(step, { code: 'command.failed', message, details: output });
}
