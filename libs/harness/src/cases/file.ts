import {
  budget,
  failure,
  type HarnessProblem,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonObject,
  jsonValue,
  millisecondsOf,
  TIME_FORM,
  workspaceRequest,
} from '@synod/contracts';
import { z } from 'zod';
import { asRead, each, type Reader } from '../document/as-written.ts';
import { type Form, parseText } from '../document/text.ts';
import { name } from '../fields.ts';
import { type Finding, type Path, type Position, quote, toValidation } from '../finding.ts';
import { checkSettings } from '../validation/settings.ts';

const filePath = z.string().min(1);
const texts = z.union([z.string(), z.array(z.string())], { error: 'must be text, or a list of texts' });

const expectationShape = z.object({
  status: z.enum(['completed', 'failed']).optional(),
  error_code: failure.shape.code.optional(),
  output: jsonValue.optional(),
  visits: z.record(z.string(), z.number().int().min(0), { error: 'must be a map' }).optional(),
  prompts: z.record(z.string(), texts, { error: 'must be a map' }).optional(),
});

const caseShape = z.object({
  name,
  input: jsonObject.optional(),
  title: z.string().optional(),
  workspace: workspaceRequest.optional(),
  budget: budget.optional(),
  started_at: z
    .string()
    .refine((time) => millisecondsOf(time) !== undefined, `must be ${TIME_FORM}`)
    .optional(),
  steps: jsonObject.optional(),
  expect: expectationShape.optional(),
});

const fileShape = z
  .object({ harness: filePath, harnesses: z.array(filePath).optional(), cases: z.array(jsonValue).min(1) })
  .describe('A case file');

/** `path` is its place in its file. Its stubs have not been checked, since that takes the harness. */
export type Case = z.infer<typeof caseShape> & { path: Path };

export interface CaseFile {
  /** As written, so relative to the case file. */
  harness: string;
  harnesses: string[];
  cases: Case[];
  locate(path: Path): Position;
}

/** A bare `404` or `3.10` is that text, at any depth. */
const asTexts: Reader = (located) =>
  located.parts
    ? each((key) => (key === 'confidence' ? asRead : asTexts))(located)
    : (located.spelling ?? located.value);

/** A key with nothing after it is not set, but an output can be null. */
function settings(textKeys: string[], readers: Record<string, Reader> = {}): Reader {
  const read = each((key) => {
    if (Object.hasOwn(readers, key)) return readers[key] as Reader;
    return textKeys.includes(key) ? asTexts : asRead;
  });
  return (located) => {
    const map = read(located);
    if (!isJsonObject(map)) return map;
    return Object.fromEntries(
      Object.entries(map).filter(([key, value]) => value !== null || key === 'output'),
    );
  };
}

const asSteps: Reader = (located) => each(() => asStubs)(located);
const asStub = settings(
  ['fail', 'comment', 'option', 'decided_by', 'proposals', 'votes', 'winner', 'rationale', 'changed_files'],
  { steps: asSteps },
);
const asStubs: Reader = (located) => (Array.isArray(located.value) ? asSteps : asStub)(located);
const asCase = settings(['name', 'title', 'workspace'], { steps: asSteps, expect: settings(['prompts']) });
const asFile = settings(['harness', 'harnesses'], { cases: each(() => asCase) });

const form: Form = {
  emptyHint: 'Give it a harness and cases.',
  secondHint: 'Put the cases of each harness in a file of their own.',
  read: ([root]) => ({ value: asFile(root), root }),
};

function checkFile(file: Json): Finding[] {
  if (!isJsonObject(file)) return checkSettings(fileShape, file, []);
  if (Object.hasOwn(file, 'nodes') && !Object.hasOwn(file, 'cases')) {
    const hint = 'Give a file that names this one as its harness, and lists cases.';
    return [{ code: 'document.wrong_kind', path: [], message: 'This is a harness, not a case file.', hint }];
  }
  // As in a harness, keys that start with `x-` are there to hold YAML anchors.
  const own = Object.fromEntries(Object.entries(file).filter(([key]) => !key.startsWith('x-')));
  const cases = Array.isArray(file.cases) ? file.cases : [];
  const names = new Set<Json | undefined>();
  return [
    ...checkSettings(fileShape, own, []),
    ...cases.flatMap((one, index): Finding[] => {
      const path = ['cases', index];
      const malformed = checkSettings(caseShape, one, path, {
        shape: expectationShape,
        place: 'under expect',
      });
      if (malformed.length > 0) return malformed;
      const { name } = one as JsonObject;
      if (names.size < names.add(name).size) return [];
      const message = `An earlier case has the name ${quote(String(name))}.`;
      return [
        { code: 'document.invalid_value', path: [...path, 'name'], message, hint: 'Rename one of the two.' },
      ];
    }),
  ];
}

/** Reads a case file from YAML or JSON. It gives the file, or else every error with its line and column. */
export function readCaseFile(source: string | Uint8Array): CaseFile | { errors: HarnessProblem[] } {
  const { value, findings, locate } = parseText(source, form);
  const { errors } = toValidation([...findings, ...(value === undefined ? [] : checkFile(value))], locate);
  if (errors.length > 0 || !locate) return { errors };
  const { harness, harnesses = [], cases } = value as z.infer<typeof fileShape>;
  return {
    harness,
    harnesses,
    cases: cases.map((one, index) => ({ ...(one as z.infer<typeof caseShape>), path: ['cases', index] })),
    locate,
  };
}
