import { expect, test } from 'vitest';
import { readHarness } from '../validation/validate.ts';
import { readCaseFile } from './file.ts';

const TEXT = `harness: note.yaml
cases:
  - name: 3.10
    input:
    steps:
      draft: { usage: }
      vote: { votes: [1.0, [2, 007]] }
      call: [{ fail: 404, after_sec: 5 }, { output: { status: 404 } }]
    expect: { output: null, prompts: { draft: 1.50 } }
`;

const errorsOf = (text) =>
  readCaseFile(text).errors.map(({ line, column, message }) => `${line}:${column} ${message}`);

test('what is meant as text stays as it was written, and an empty key is not set', () => {
  expect(readCaseFile(TEXT).cases).toEqual([
    {
      name: '3.10',
      path: ['cases', 0],
      steps: {
        draft: {},
        vote: { votes: ['1.0', ['2', '007']] },
        call: [{ fail: '404', after_sec: 5 }, { output: { status: 404 } }],
      },
      expect: { output: null, prompts: { draft: '1.50' } },
    },
  ]);
});

test('a file as Windows saves it reads the same', () => {
  const saved = `\ufeff${TEXT.replaceAll('\n', '\r\n')}\r\n`;
  for (const encoding of ['utf8', 'utf16le'])
    expect(readCaseFile(Buffer.from(saved, encoding)).cases).toEqual(readCaseFile(TEXT).cases);
});

test('every error is given at once, with its line and column', () => {
  expect(
    errorsOf(`harnes: a.yaml
cases:
  - { name: one }
  - { name: one }
  - { visits: {}, expect: { status: done } }
`),
  ).toEqual([
    '1:1 A case file has no key "harnes".',
    '1:1 harness is required.',
    '4:7 An earlier case has the name "one".',
    '5:5 cases[2].name is required.',
    '5:7 cases[2] has no key "visits".',
    '5:29 cases[2].expect.status cannot be "done".',
  ]);
  expect(errorsOf('harness: a.yaml\ncases: []')).toEqual(['2:1 cases must not be empty.']);
});

test("a case file and a harness each say what they are in the other's place", () => {
  expect(readHarness(TEXT).errors).toMatchObject([{ message: 'This is a case file, not a harness.' }]);
  expect(errorsOf('key: note\nnodes: {}')).toEqual(['1:1 This is a harness, not a case file.']);
});
