import { expect, test } from 'vitest';
import { readPayload } from './payload.ts';

function withStdin(...chunks) {
  const input = async function* () {
    yield* chunks;
  };
  return { workingDir: import.meta.dirname, stop: new AbortController().signal, input };
}

test.each([
  ['5', 5],
  ['-0.5', -0.5],
  ['true', true],
  ['null', null],
  ['["a"]', ['a']],
  ['"5"', '5'],
  ['007', '007'],
  ['1.2.3', '1.2.3'],
  ['12345678901234567890', '12345678901234567890'],
  ['', ''],
  ['@-', 'from stdin'],
])('-F reads %j as %j', async (text, value) => {
  const files = withStdin(Buffer.from('from stdin'));
  expect(await readPayload(files, undefined, { field: [['a', text]] })).toEqual({ a: value });
});

test('fields are laid over the object, and any key is plain data', async () => {
  const rawField = [
    ['a', '@5'],
    ['__proto__', 'x'],
  ];
  const payload = await readPayload(withStdin(), '{"a": 1, "b": 2}', { rawField });
  expect(JSON.stringify(payload)).toBe('{"a":"@5","b":2,"__proto__":"x"}');
});

test.each(['utf8', 'utf16le'])("a file's text is sent as it is, but for its mark (%s)", async (encoding) => {
  const text = 'a\r\nb\rc\ufffd\r\n';
  const files = withStdin(Buffer.from(`\ufeff${text}`, encoding));
  expect(await readPayload(files, undefined, { field: [['text', '@-']] })).toEqual({ text });
});

test('an input that PowerShell wrote is read as any other', async () => {
  const files = withStdin(Buffer.from('\ufeff{"a": "é"}\r\n', 'utf16le'));
  expect(await readPayload(files, '-', {})).toEqual({ a: 'é' });
});

test.each([
  ['{a: 1}', {}, /The argument is not valid JSON/],
  ['[1]', {}, /must hold a JSON object/],
  ['@missing.json', {}, /Cannot read missing.json. There is no such file/],
  ['.', {}, /It is a folder/],
  ['-', {}, /Cannot read stdin.*request_bytes/],
  [undefined, { field: [['a', '[1,']] }, /The field a is not valid JSON/],
  [undefined, { field: [['a', '['.repeat(9999) + ']'.repeat(9999)]] }, /nesting_levels/],
])('a bad payload is refused with its cause (%#)', async (source, fields, message) => {
  await expect(readPayload(withStdin(Buffer.alloc(9 << 20)), source, fields)).rejects.toThrow(message);
});
