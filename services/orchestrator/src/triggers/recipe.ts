import {
  firstChars,
  type Input,
  isJsonObject,
  isoTime,
  type JsonObject,
  type putTrigger,
  Refusal,
  type TriggerDefinition,
} from '@synod/contracts';
import { EventCompiler, ExpressionError, type Harness, type OfEvent } from '@synod/harness';
import { checkInput } from '../runs/engine/lifecycle.ts';
import { signalsNamed } from '../runs/nodes/wait.ts';

type Written = Omit<Input<typeof putTrigger>, 'key' | 'harness_id' | 'team' | 'enabled'>;

const TITLE_CHARS = 1000;

/** The arguments of `council.start_run` or `council.signal_run` that an event leads to. They are still unchecked. */
export type Order = { start: JsonObject } | { signal: JsonObject };

/** Gives undefined for an event that the filter leaves out. It throws `ExpressionError`, which names the field. */
export type Recipe = OfEvent<Order | undefined>;

/** Says which field an error came from. */
function within<Result>(field: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof ExpressionError ? new ExpressionError(`${field}: ${error.message}`) : error;
  }
}

function compile(written: Written): Recipe {
  const compiler = new EventCompiler(written.schedule ? ['scheduled_at'] : ['body', 'headers']);
  function part<Value>(field: string, make: () => OfEvent<Value>): OfEvent<Value> {
    const evaluate = within(field, make);
    return (event) => within(field, () => evaluate(event));
  }
  const template = (field: string, source = ''): OfEvent<string> =>
    part(field, () => compiler.template(source));

  const filter = part('webhook.filter', () => compiler.expression(written.webhook?.filter ?? 'true'));
  const input = part('input', () => compiler.expression(written.input ?? '{}'));
  const title = template('title', written.title);
  const project = template('project', written.project);
  const ref = template('ref', written.ref);
  const concurrencyKey = template('signal.concurrency_key', written.signal?.concurrency_key);
  const labels = Object.entries(written.labels ?? {}).map(
    ([name, source]) => [name, template(`labels.${name}`, source)] as const,
  );

  return (event) => {
    const isWanted = filter(event);
    if (typeof isWanted !== 'boolean')
      throw new ExpressionError('webhook.filter: It must give true or false.');
    if (!isWanted) return undefined;
    const payload = input(event);
    if (!isJsonObject(payload))
      throw new ExpressionError('input: It must give a map, such as {"name": "value"}.');
    if (written.signal)
      return { signal: { signal: written.signal.name, concurrency_key: concurrencyKey(event), payload } };

    const start: JsonObject = { input: payload };
    // A sender's long text is no reason to lose its run.
    if (written.title) start.title = firstChars(title(event), TITLE_CHARS);
    if (labels.length > 0)
      start.labels = Object.fromEntries(labels.map(([name, render]) => [name, render(event)]));
    if (written.project)
      start.workspace = { project: project(event), ...(written.ref && { ref: ref(event) }) };
    return { start };
  };
}

const recipes = new WeakMap<TriggerDefinition, Recipe>();

export function recipeOf(definition: TriggerDefinition): Recipe {
  const recipe = recipes.get(definition) ?? compile(definition);
  recipes.set(definition, recipe);
  return recipe;
}

/** Refuses a trigger that could never fire as it is written. */
export function checkRecipe(written: Written): void {
  const refuse = (message: string, hint: string): never => {
    throw new Refusal('input.invalid', message, hint);
  };
  if (!written.schedule === !written.webhook)
    refuse(
      'A trigger has either a schedule or a webhook.',
      'Give one of the two. For both, put two triggers.',
    );
  if (written.ref && !written.project) refuse('A ref needs a project.', 'Give project too.');
  const unused = written.signal && (['title', 'labels', 'project'] as const).find((field) => written[field]);
  if (unused)
    refuse(`A trigger with a signal starts no run, so it has no ${unused}.`, `Leave ${unused} out.`);
  try {
    compile(written);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    refuse(
      error.message,
      error.message.includes('\u00a0')
        ? 'It has a no-break space. Replace it with an ordinary one.'
        : 'input and filter are expressions. The other fields are text with {{ expression }} parts.',
    );
  }
}

/** Refuses as a firing would, as far as that can be known without a sender's event. */
export function rehearse(definition: TriggerDefinition, harness: Harness, nowMs: number): void {
  const { signal, schedule, input } = definition;
  if (signal) signalsNamed(harness, signal.name);
  else if (input === undefined) checkInput(harness, {});
  if (!schedule) return;
  try {
    const order = recipeOf(definition)({ scheduled_at: isoTime(nowMs) });
    if (order && 'start' in order) checkInput(harness, order.start.input as JsonObject);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal('input.invalid', error.message, 'Correct the expression.');
  }
}
