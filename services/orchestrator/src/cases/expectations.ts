import { canonicalJson, isJsonObject, type Json, withoutMiddle } from '@synod/contracts';
import { type Case, type Finding, formatPath, type Harness, type Path, quote, suggest } from '@synod/harness';
import type { Run, Step } from '../runs/state.ts';

const SHOWN_CHARS = 600;

function shown(value: Json | undefined): string {
  return value === undefined
    ? 'nothing'
    : withoutMiddle(JSON.stringify(value), SHOWN_CHARS).replaceAll('\n', '');
}

/** What is wrong with a case's `expect` before any run. */
export function checkExpectations({ expect = {}, path }: Case, { key, nodes }: Harness): Finding[] {
  const invalid = (keys: Path, message: string, hint: string): Finding => ({
    code: 'document.invalid_value',
    path: [...path, 'expect', ...keys],
    message,
    hint,
  });
  const findings = (['visits', 'prompts'] as const).flatMap((part) =>
    Object.keys(expect[part] ?? {})
      .filter((node) => !nodes.has(node))
      .map((node) =>
        invalid([part, node], `${key} has no node ${quote(node)}.`, suggest(node, nodes.keys())),
      ),
  );
  if (expect.status === 'completed' && expect.error_code)
    findings.push(
      invalid(['error_code'], 'A run that has completed has no error.', 'Expect the status failed.'),
    );
  return findings;
}

type Difference = { keys: Path; expected: string; got: Json | undefined };

/** A map may have keys besides those that are expected, since outputs hold ids that differ with each run. */
function differences(expected: Json, got: Json | undefined, keys: Path): Difference[] {
  if (isJsonObject(expected) && isJsonObject(got)) {
    return Object.entries(expected).flatMap(([key, value]) =>
      differences(value, Object.hasOwn(got, key) ? got[key] : undefined, [...keys, key]),
    );
  }
  if (Array.isArray(expected) && Array.isArray(got) && expected.length === got.length)
    return expected.flatMap((value, at) => differences(value, got[at], [...keys, at]));
  return canonicalJson(expected) === canonicalJson(got) ? [] : [{ keys, expected: shown(expected), got }];
}

/** What a step asked: of each agent, of its council, of a person, of a shell or of another system. */
function promptsOf({ node, items, approval, call }: Step): string[] {
  if (approval) return [approval.view.message];
  if (node.type === 'http')
    return call ? [`${call.requested.request.method} ${call.requested.request.target}`] : [];
  const asked = node.type === 'parallel_group' ? items : items.slice(0, 1);
  return asked.map(({ prompt, command }) => prompt ?? command?.join(' ') ?? '');
}

function promptDifferences(run: Run, node: string, expected: string | string[]): Difference[] {
  const got = run.steps.filter((step) => step.node.key === node).flatMap(promptsOf);
  const keys = ['prompts', node];
  if (typeof expected === 'string') {
    const lacking = got.find((prompt) => !prompt.includes(expected));
    return got.length > 0 && lacking === undefined
      ? []
      : [{ keys, expected: `to hold ${shown(expected)}`, got: lacking }];
  }
  if (expected.length !== got.length) return [{ keys, expected: `${expected.length} of them`, got }];
  return expected.flatMap((text, at) =>
    got[at]?.includes(text)
      ? []
      : [{ keys: [...keys, at], expected: `to hold ${shown(text)}`, got: got[at] }],
  );
}

/** How a run differs from what its case expects. A case that names no status or error expects it to complete. */
export function unmetExpectations(
  { expect = {}, path }: Case,
  run: Run,
  visits: ReadonlyMap<string, number>,
): Finding[] {
  const { error_code, status = error_code ? 'failed' : 'completed', output, prompts = {} } = expect;
  const ending = [
    ...differences(status, run.status, ['status']),
    ...(error_code && run.error ? differences(error_code, run.error.code, ['error_code']) : []),
  ];
  const rest = [
    // The output of a run that ended otherwise than expected says nothing more.
    ...(output === undefined || ending.length > 0 ? [] : differences(output, run.output, ['output'])),
    ...Object.entries(expect.visits ?? {}).flatMap(([node, count]) =>
      differences(count, visits.get(node) ?? 0, ['visits', node]),
    ),
    ...Object.entries(prompts).flatMap(([node, expected]) => promptDifferences(run, node, expected)),
  ];
  const finding = ({ keys, expected, got }: Difference, hint: string): Finding => ({
    code: 'case.unmet',
    path: [...path, 'expect', ...keys],
    message: `${formatPath(keys)}: expected ${expected}, got ${shown(got)}.`,
    hint,
  });
  const why = run.error ? `The run failed with ${run.error.code}: ${run.error.message}` : '';
  return [...ending.map((one) => finding(one, why)), ...rest.map((one) => finding(one, ''))];
}
