import {
  abridged,
  callListRepositories,
  isOwnerName,
  jsonBytes,
  limits,
  type RunEvent,
} from '@synod/contracts';
import { ExpressionError, type NodeOf, type Scope, type Template } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { limitFailure } from '../failures.ts';
import type { Run, Step } from '../state.ts';
import { callViewOf, callWaits, followCall, requestCall } from '../steps/calls.ts';
import { completeStep, failStep } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';

type Node = NodeOf<'list_repositories'>;

const TIMEOUT_SEC = 600;

export function listRepositories(node: Node): Behaviour {
  return {
    advance: (run, step) => (step.call ? followCall(run, step) : begin(run, step, node)),
    afterCall: (_run, step, answer) =>
      jsonBytes(answer) > limits.payload_bytes.max
        ? failStep(step, limitFailure('payload_bytes', 'The list of repositories'))
        : completeStep(step, 'done', answer),
    waitingOn: callWaits,
    view: callViewOf,
  };
}

function begin(run: Run, step: Step, node: Node): RunEvent[] {
  const scope = scopeOf(run, step);
  const owner = node.owner.render(scope).trim();
  if (!isOwnerName(owner))
    throw new ExpressionError(
      `The owner ${JSON.stringify(abridged(owner))} is not the name of an organisation, a group or a user.`,
    );
  return requestCall(step, callListRepositories, {
    connection: node.connection,
    request: {
      owner,
      topic: filterOf('topic', node.topic, scope),
      match: filterOf('match', node.match, scope),
    },
    summary: `a list of the repositories of ${owner}`,
    timeout_sec: TIMEOUT_SEC,
  });
}

/** A filter that came out empty by mistake must not pass for one that lets every repository through. */
function filterOf(setting: string, template: Template | undefined, scope: Scope): string | undefined {
  const text = template?.render(scope).trim();
  if (text === '') throw new ExpressionError(`The ${setting} ${template?.source} gave an empty text.`);
  return text;
}
