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
  const entries = Object.entries(labels);
  if (entries.length > limits.labels.max) throw limitExceeded('labels', "The number of the run's labels");
  for (const [name, value] of entries) {
    if (value.length > limits.label_chars.max) throw limitExceeded('label_chars', `The label "${name}"`);
  }
  return entries.length > 0 ? labels : undefined;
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
