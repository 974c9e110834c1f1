import { type Labels, limitExceeded, limits, Refusal } from '@synod/contracts';
import { ExpressionError, type Harness, type Scope, type Template } from '@synod/harness';

/** The labels of a new run. Those that its starter gives come before its harness's, and those before any inherited. */
export function labelsAtStart(
  harness: Harness,
  scope: Scope,
  given: Labels = {},
  inherited: Labels = {},
): Labels | undefined {
  const rendered = Object.entries(harness.labels)
    .filter(([name]) => !Object.hasOwn(given, name))
    .map(([name, template]) => [name, render(name, template, scope)]);
  const labels: Labels = { ...inherited, ...Object.fromEntries(rendered), ...given };
  const excess = excessOf(labels);
  if (excess) throw excess;
  return Object.keys(labels).length > 0 ? labels : undefined;
}

/** The limit that a run's labels would pass, if any. */
export function excessOf(labels: Labels): Refusal | undefined {
  const entries = Object.entries(labels);
  if (entries.length > limits.labels.max) return limitExceeded('labels', "The number of the run's labels");
  const long = entries.find(([, value]) => value.length > limits.label_chars.max);
  return long && limitExceeded('label_chars', `The label "${long[0]}"`);
}

function render(name: string, template: Template, scope: Scope): string {
  try {
    return template.render(scope);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal(
      'input.invalid',
      `The harness's label "${name}" cannot be made from this input. ${error.message}`,
      'Give the input that it reads, or give that label in labels.',
    );
  }
}
