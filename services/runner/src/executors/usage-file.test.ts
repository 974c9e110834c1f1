import { expect, test } from 'vitest';
import { SECRET, standIn } from './testing/stand-in.ts';

const write = (content, encoding = 'utf8') =>
  `fs.writeFileSync(process.env.SYNOD_USAGE_FILE, ${JSON.stringify(content)}, '${encoding}');`;
const REPORT = '{"tokens": 1200, "cost_usd": 0.02, "model_calls": 3}';
const reported = { input_tokens: 1200, output_tokens: 0, cost_usd: 0.02, model_calls: 3, estimated: false };

test("a command's report is its usage, and one that writes none has none", async () => {
  const result = await standIn('command', write(`\ufeff${REPORT}\r\n`)).run();
  expect(result).toMatchObject({ usage: reported, isUsagePartial: false, printed: { executor_log: '' } });
  expect(await standIn('command', '').run()).not.toHaveProperty('usage');
});

test.each([
  ['{"tokens": 12', 'it is cut short or is not one JSON value, and reads `{"tokens": 12`'],
  ['{"tokens": 5}', 'tokens fell from 1200 to 5'],
])('it is read as it goes, and what was read stands when the command ends with %s', async (last, problem) => {
  const source = `process.on('SIGTERM', () => { ${write(last)} process.exit(); });
    ${write(REPORT)} setInterval(() => {}, 1000);`;
  const stop = new AbortController();
  const result = await standIn('command', source).run({ stop: stop.signal, onUsage: () => stop.abort() });
  expect(result).toMatchObject({ usage: reported, isUsagePartial: true });
  expect(result.usageProblem).toContain(problem);
});

test.each([
  [write(''), 'it is empty', undefined],
  [write('{"tokens": 1}\n{"tokens": 2}\n'), 'is not one JSON value', undefined],
  [write(`["${SECRET}"]`), 'it holds no object, and reads `["[redacted]"]`', undefined],
  [write(REPORT, 'utf16le'), 'it is not UTF-8', undefined],
  [write('{"tokens": 7, "cost": 1}'), '`cost` is not one of its fields', 7],
  [write('{"tokens": 7, "cost_usd": "0.5", "model_calls": null}'), 'cost_usd is wrong', 7],
  [write('{"tokens": -1}'), 'tokens is wrong', undefined],
  ['fs.mkdirSync(process.env.SYNOD_USAGE_FILE);', 'it is not a regular file', undefined],
  [`fs.writeFileSync(process.env.SYNOD_USAGE_FILE, ' '.repeat(1e5));`, 'larger than 64 KiB', undefined],
])('a wrong report fails nothing, and its fault is named: %s', async (source, problem, tokens) => {
  const { outcome, usage, printed } = await standIn('command', source).run();
  expect([outcome, usage?.input_tokens, usage?.cost_usd]).toEqual(['completed', tokens, undefined]);
  expect(printed.executor_log).toMatch(/^! SYNOD_USAGE_FILE was not counted in full/);
  expect(printed.executor_log).toContain(problem);
});
