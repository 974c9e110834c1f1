import { limits } from '@synod/contracts';
import { expect, test } from 'vitest';
import { costSoFar } from '../cost.ts';
import { ExpressionError } from '../model.ts';
import { scopeOf } from '../testing/documents.ts';
import { validateHarness } from '../validation/validate.ts';
import { compileExpression } from './expression.ts';

const nodes = new Set(['draft', 'a-b', 'later']);
const input = { n: 7, half: 0.5, max: 3, xs: [10, 20, 30], word: 'héllo😀!', none: null, map: { a: 1 } };
const evaluate = (source, data = input) =>
  compileExpression(source, nodes).evaluate(scopeOf(data, { index: 1 }));

test.each([
  ['input.n + 1', 8],
  ['input.n * 1.5', 10.5],
  ['input.n / 2', 3.5],
  ['input.n % 2', 1],
  ['-input.half * 0', 0],
  ['iteration < input.max', true],
  ['input.xs[index]', 20],
  ['input.xs[input.half * 4]', 30],
  ['size(input.xs) > 0.5', true],
  ['input.n == 7.0 && 20.0 in input.xs && 1u == 1', true],
  ['string(input.n) + string(input.half)', '70.5'],
  ['[int("12"), int(-2.7), double("1e2"), bool("true")]', [12, -2, 100, true]],
  ['[1, "a", null, {"k": [true], 2: 0.5}]', [1, 'a', null, { k: [true], 2: 0.5 }]],
  ['input.n > 5 ? "big" : null', 'big'],
  ['{"a": [1]} == {"a": [1.0]} && [1] != [1, 2] && input.none != 0', true],
  ['[input.xs.slice(0, 2), input.xs.slice(2, size(input.xs)), input.xs.slice(3, 3)]', [[10, 20], [30], []]],
  ['[7 / 2, int(7 / 2), int(-7 / 2), -7 % 2, uint("7"), uint(2.5)]', [3.5, 3, -3, -1, 7, 2]],
  ['[9007199254740990 + 1, 6e23 * 2, 1 / 1e-20]', [9007199254740991, 1.2e24, 1e20]],
  ['["1234567890123456789" > 5, "9999999999999999" < "10000000000000000", "9" < "10"]', [true, true, false]],
  ['["#" + "1234567890123456789", double("1234567890123456789") > 1e18]', ['#1234567890123456789', true]],
  ['["TRUE", "t", "1", "False", "0"].map(word, bool(word))', [true, true, true, false, false]],
  [
    '["\\u0085\\u2003a b\\u3000\\n".trim(), "\\ufeffa\\u200b".trim(), " ".trim()]',
    ['a b', '\ufeffa\u200b', ''],
  ],
  [
    '["\\uff5e" < "😀", "😀" < "😁", "a😀" > "a", "😀" <= "😀", false < true]',
    [true, true, true, true, true],
  ],
  ['["a😀".replace("", "-"), "".replace("", "-"), "ab".replace("", "-", 2)]', ['-a-😀-', '-', '-a-b']],
  [
    '["aaa".replace("a", "b", 2), "aa".replace("a", "b", 0), "aa".replace("a", "b", -1)]',
    ['bba', 'aa', 'bb'],
  ],
  ['["a,b,c".split(",", 2), "a,b".split(",", 0), "abc".split("", 2)]', [['a', 'b,c'], [], ['a', 'bc']]],
  ['["😀a😀a".indexOf("a", 2), "ab".indexOf("", 2), "ab".indexOf("a", 1)]', [3, 2, -1]],
  ['input.xs + [1]', [10, 20, 30, 1]],
  ['[size(input.word), input.word.substring(5, 6), input.word.indexOf("!")]', [7, '😀', 6]],
  ['" a,b ".trim().split(",").join("+").upperAscii().replace("+", "$&")', 'A$&B'],
  ['input.word.startsWith("hé") && input.word.endsWith("!") && input.word.contains("ll")', true],
  ['input.word.matches("(?i)L+O")', true],
  ['input.xs.map(x, x > 10, input.xs.filter(y, y < x))', [[10], [10, 20]]],
  [
    '[input.xs.all(x, x > 10), input.xs.exists(x, x > 10), input.xs.exists_one(x, x > 10)]',
    [false, true, false],
  ],
  ['input.map.map(input, input + "!")', ['a!']],
  ['[type(input.n) == int, type(input.word) == string, type(input.xs) == map]', [true, true, false]],
  ['[steps["a-b"].output.by, steps.draft.outcome, run.started_by]', ['a-b', 'done', 'ada']],
  ['steps.filter(key, steps[key].status == "pending")', ['later']],
  [
    '[has(input.none), has(input.nope), has(steps.later.output.verdict), has(steps["a-b"].output)]',
    [true, false, false, true],
  ],
  ['[input.?nope.deeper.orValue(1), input.xs[?0].orValue(1), input.?n.hasValue()]', [1, 10, true]],
  ['[input.nope || true, input.nope && false]', [true, false]],
])('%s gives what a JSON user expects', (source, expected) => {
  expect(evaluate(source)).toStrictEqual(expected);
});

test.each([
  ['input.nope', 'no key "nope"'],
  ['input.xs[3]', 'no index 3 in a list of 3'],
  ['input.xs.slice(0, 5)', 'A list of 3 has no range 0 to 5'],
  ['input.xs.slice(-1, 2)', 'no range -1 to 2'],
  ['input.xs[0.5]', 'no index 0.5'],
  ['input.xs.length', 'no key "length"'],
  ['input.constructor', 'no key "constructor"'],
  ['steps.later.output.verdict', 'in null'],
  ['steps["no" + "pe"]', 'no key "nope"'],
  ['input.n / 0', 'Division by zero'],
  ['1e308 * 10', 'not a finite number'],
  ['input.word + 1', 'Cannot add'],
  ['input.none < 1', 'Cannot compare'],
  ['input.n ? 1 : 2', 'true or false'],
  ['input.nope || false', 'no key "nope"'],
  ['int("")', 'not a whole number'],
  ['int("1.5")', 'not a whole number'],
  ['double("")', 'not a number'],
  ['uint(-1)', '0 or more'],
  ['9007199254740991 + 1', 'would not be exact'],
  ['-9007199254740991 - 2', 'would not be exact'],
  ['4294967296 * 4294967296', 'would not be exact'],
  ['int("1234567890123456789")', 'would not be exact'],
  ['int(1e20)', 'would not be exact'],
  ['"1234567890123456789" + 1', 'a long integer'],
  ['"1234567890123456789" + "1234567890123456789"', 'two long integers'],
  ['{"a": 1, "a": 2}', 'the key "a" twice'],
  ['{"7": 1, input.n: 2}', 'the key "7" twice'],
  ['item', 'no variable "item"'],
  ['step', 'no variable "step"'],
  ['"a".matches("(" + "")', 'not an RE2 pattern'],
])('%s fails and says why', (source, reason) => {
  expect(() => evaluate(source)).toThrow(ExpressionError);
  expect(() => evaluate(source)).toThrow(reason);
});

test.each([
  '',
  '1 +',
  'sise(input)',
  'size()',
  'input.xs.map(1, 2)',
  'input.?n',
  'b"x"',
  '9007199254740993',
  '"a".matches("(?=a)")',
  `${'('.repeat(5000)}1${')'.repeat(5000)}`,
  `${'!'.repeat(100_000)}true`,
  `1${'+1'.repeat(5000)}`,
])('%# is refused before any run', (source) => {
  expect(() => compileExpression(source, nodes)).toThrow(ExpressionError);
});

test('the deepest expressions that compile also evaluate', () => {
  expect(evaluate(`1${'+1'.repeat(990)}`)).toBe(991);
  expect(evaluate(`false${'||false'.repeat(990)}`)).toBe(false);
});

test('keys that mean something to JavaScript are plain data', () => {
  const data = JSON.parse('{"__proto__": {"x": 1}, "constructor": 2, "toString": 3}');
  expect(evaluate('input.__proto__.x + input.constructor + size(input)', data)).toBe(6);
  expect(JSON.stringify(evaluate('{"__proto__": input.toString}', data))).toBe('{"__proto__":3}');
  expect(evaluate('"valueOf" in input', data)).toBe(false);
});

test('a large input is read in place', () => {
  const data = { xs: Array.from({ length: 100_000 }, (_, at) => at) };
  expect(evaluate('input.xs', data)).toBe(data.xs);
  expect(evaluate('size(input.xs.filter(x, x % 2 == 0))', data)).toBe(50_000);
});

test.each([
  'input.xs.all(a, input.xs.all(b, input.xs.all(c, true)))',
  'input.xs.exists(a, input.xs.exists(b, input.nope)) || true',
  'input.xs.map(a, input.xs)',
  'input.xs.all(a, input.xs == input.xs)',
  'input.xs.all(a, !input.text.contains("b"))',
  'input.xs.join(input.text)',
  'input.text.contains(input.text.substring(0, 5000) + "b")',
  'input.xs.all(a, "a".matches(r"a|\\pL" + string(a)))',
  `[input.text]${'.map(t, t + t)'.repeat(40)}`,
])('work without bound fails instead of hanging: %s', (source) => {
  const data = { xs: Array.from({ length: 10_000 }, (_, at) => at), text: 'a'.repeat(100_000) };
  expect(() => evaluate(source, data)).toThrow('expression_cost');
});

test('a long part is found like a short one', () => {
  const part = `${'a'.repeat(300)}b`;
  const data = { part, text: `aa${part}x${part}` };
  const source = '[input.text.indexOf(input.part), input.text.split(input.part), "".split(",")]';
  expect(evaluate(source, data)).toEqual([2, ['aa', 'x', ''], ['']]);
});

test('a pattern is paid for once in an evaluation', () => {
  const data = { names: Array(50_000).fill('Zoë') };
  expect(evaluate('input.names.all(name, name.matches(r"^\\pL{1,40}$"))', data)).toBe(true);
});

test('a pattern never backtracks', () => {
  expect(evaluate('input.text.matches("^(a+)+$")', { text: `${'a'.repeat(5000)}!` })).toBe(false);
});

test('what an evaluation spends is told, the same each time and also when it fails', () => {
  const data = { xs: Array.from({ length: 5000 }, (_, at) => at) };
  const costOf = (action) => {
    const before = costSoFar();
    action();
    return costSoFar() - before;
  };
  const filter = () => evaluate('input.xs.filter(x, x == 1)', data);
  expect(costOf(filter)).toBeGreaterThan(5000);
  expect(costOf(filter)).toBe(costOf(filter));
  const runaway = () => expect(() => evaluate('input.xs.map(x, input.xs)', data)).toThrow('expression_cost');
  expect(costOf(runaway)).toBe(limits.expression_cost.max);
});

test('a key that is written twice is refused at publishing', () => {
  const config = { output: 'input.xs.map(x, [{"a": {"b": x, "c": 1, "b": 2}}])' };
  expect(validateHarness({ key: 'a', nodes: { done: { type: 'end', config } } }).errors).toMatchObject([
    { code: 'expression.invalid', path: 'nodes.done.config.output', message: 'A map has the key "b" twice.' },
  ]);
});
