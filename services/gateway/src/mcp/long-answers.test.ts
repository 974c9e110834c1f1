import {
  cancelRun,
  completeWork,
  getStep,
  getTaskResult,
  jsonBytes,
  keysOf,
  revertSubagentRun,
  runSubagent,
  valueAt,
} from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MODEL_ANSWER_BYTES } from '../pages.ts';
import { forModel, pageOfAnswer } from './long-answers.ts';

const text = fc
  .tuple(fc.constantFrom('a', '"\\\n', '語', '😀', '\u0001'), fc.constantFrom(1, 50, 900, 20_000))
  .map(([unit, count]) => unit.repeat(count));
const many = fc
  .constantFrom(3, 40, 2000)
  .map((length) => Array.from({ length }, (_, at) => `src/f/${at}.ts`));
const leaf = fc.oneof(
  text,
  many,
  many.map((keys) => Object.fromEntries(keys.map((key) => [key, 1]))),
  fc.tuple(text, fc.nat(30)).map(([one, count]) => Array(count).fill({ one: one.slice(0, 3000) })),
);
const branch = (inner) =>
  fc.oneof(fc.array(inner, { maxLength: 4 }), fc.dictionary(fc.constantFrom('a', 'b/c', '~', ''), inner));
const payload = fc
  .oneof(leaf, branch(leaf), branch(branch(leaf)))
  .map((one) => JSON.parse(JSON.stringify(one)));

async function readWhole(result, part) {
  let [json, cursor] = ['', undefined];
  do {
    const page = await pageOfAnswer({ tool: getStep.name, arguments: {}, part, cursor }, async () => ({
      result,
    }));
    expect(jsonBytes(page)).toBeLessThanOrEqual(MODEL_ANSWER_BYTES);
    [json, cursor] = [json + page.text, page.next_cursor];
  } while (cursor);
  return JSON.parse(json);
}

test('any answer is made to fit, and what it names as omitted makes it whole again', async () => {
  await fc.assert(
    fc.asyncProperty(payload, async (output) => {
      const whole = { step_id: 'step_1', output };
      const { omitted = [], to_read_omitted: _, ...answer } = structuredClone(forModel(getStep, whole));
      expect(jsonBytes(forModel(getStep, whole))).toBeLessThanOrEqual(MODEL_ANSWER_BYTES);
      for (const part of omitted) {
        const path = keysOf(part);
        valueAt(answer, path.slice(0, -1))[path.at(-1)] = await readWhole(whole, part);
      }
      expect(JSON.stringify(answer) === JSON.stringify(whole)).toBe(true);
    }),
    { seed: 21, numRuns: 40 },
  );
});

test("a claim's context names what it lacks in its own way", () => {
  const context = {
    prompt: 'Sum up.',
    next_action: 'Go.',
    predecessors: { a: { text: 'x'.repeat(90_000) } },
  };
  const { next, ...rest } = forModel(completeWork, { work_item_id: 'w', next: { claimed: true, context } });
  expect(rest).toEqual({ work_item_id: 'w' });
  expect(next.context).toMatchObject({
    prompt: 'Sum up.',
    next_action: expect.stringMatching(/^Go\. .*work\.read_context/),
    omitted: [{ part: '/predecessors/a/text', reason: 'too_large' }],
  });
});

test('the answer to a change is cut only if a read gives the rest', async () => {
  const long = { summary: 'x'.repeat(90_000) };
  expect(forModel(runSubagent, long).to_read_omitted).toContain(getTaskResult.name);
  expect(forModel(revertSubagentRun, long)).toBe(long);
  await expect(pageOfAnswer({ tool: cancelRun.name, arguments: {}, part: '/output' })).rejects.toMatchObject({
    code: 'input.invalid',
  });
});
