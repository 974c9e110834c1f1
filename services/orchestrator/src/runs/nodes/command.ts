import { limits, need, type RunEvent } from '@synod/contracts';
import { compileSchema, costSoFar, type NodeOf, type Scope, type Template } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { limitFailure } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { completeStep, failStep, StepFailure } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';
import { openItems } from '../work/items.ts';
import { checkSchemas } from '../work/outputs.ts';

/** A runner stops a command at its timeout by itself, and has this long to report what it printed. */
const GRACE_MS = 10_000;

const resultSchema = compileSchema({
  type: 'object',
  required: ['exit_code', 'passed', 'output_tail'],
  properties: {
    exit_code: { type: 'integer' },
    passed: { type: 'boolean' },
    output_tail: { type: 'string' },
  },
});

export function command(node: NodeOf<'command'>): Behaviour {
  const { role, timeout_sec, mode } = node;
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    work: {
      role,
      timeout_sec,
      grace_ms: GRACE_MS,
      writesCode: mode === 'workspace-write',
      runnerNeeds: (project) => [need.commands(project), ...(node.sandbox ? [need.strict(project)] : [])],
      brief: (_run, { item }) => ({
        prompt: 'Run command in the workspace.',
        next_action: 'Call work.complete with exit_code, passed and output_tail.',
        output_schema: null,
        command: item.command,
        timeout_sec,
      }),
      checkOutput: (_lease, output) => checkSchemas([resultSchema], output),
    },
  };
}

function advance(run: Run, step: Step, node: NodeOf<'command'>, nowMs: number): RunEvent[] {
  const [item] = step.items;
  if (!item) return openItems(run, step, [{ command: renderAll(node.run, scopeOf(run, step)) }], nowMs);
  if (!item.completion) return item.error ? failStep(step, item.error) : [];
  const { output } = item.completion;
  if (output.passed || !node.check) return completeStep(step, 'done', undefined, item.id);
  const message = output.setup_failed
    ? `The command of "${node.key}" did not run: on top of the run's changes, the project's setup exited with ${output.exit_code}.`
    : `The command of "${node.key}" exited with ${output.exit_code}.`;
  return failStep(step, { code: 'command.failed', message, details: output });
}

/** They are rendered in one go, so together they may cost what one expression may. */
function renderAll(templates: Template[], scope: Scope): string[] {
  const costBefore = costSoFar();
  return templates.map((template) => {
    if (costSoFar() - costBefore > limits.expression_cost.max) {
      throw new StepFailure(limitFailure('expression_cost', "The work of the command's arguments"));
    }
    return template.render(scope);
  });
}
