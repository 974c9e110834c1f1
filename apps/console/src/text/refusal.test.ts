import { argumentReader, createBoardNode, Refusal } from '@synod/contracts';
import { expect, test } from 'vitest';
import { askFor, explain } from './refusal.ts';

function refusalOf(args) {
  try {
    argumentReader(createBoardNode)(args);
  } catch (error) {
    return explain(error);
  }
}

test("the gateway's words on arguments become a person's", () => {
  expect(refusalOf({})).toEqual({
    message: 'Title: It is needed.',
    faults: [{ path: 'title', message: 'It is needed.', isMissing: true }],
  });
  expect(refusalOf({ title: 'x'.repeat(1001) }).message).toBe('Title: Use at most 1000 characters.');
});

test('advice that only a program could follow is left out', () => {
  const hint = 'Correct the input. harness.get_version shows the schema.';
  expect(explain(new Refusal('state.conflict', 'No.', hint)).advice).toBe('Correct the input.');
});

test('a run that needs a workspace asks for a project, and not for JSON', () => {
  const refusal = new Refusal('workspace.required', 'No.', 'Pass workspace: {"project": NAME}.');
  expect(explain(refusal).advice).toBe('Name a project.');
});

test('an empty field is asked for by its label', () => {
  expect(['Title', 'agent', 'words', 'New limit'].map((label) => askFor(label, 'Enter'))).toEqual([
    'Enter a title',
    'Enter an agent',
    'Fill in “words”',
    'Fill in “New limit”',
  ]);
});
