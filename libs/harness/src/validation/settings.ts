import { isJsonObject, type Json, tryParse } from '@synod/contracts';
import { z } from 'zod';
import { type Finding, formatPath, type Path, pastLimit, quote, suggest } from '../finding.ts';

const nouns: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
};

export function unwrap(field: z.core.$ZodType): z.core.$ZodType {
  return field instanceof z.ZodOptional ? field.unwrap() : field;
}

/** Finishes a sentence that starts with a setting's name. A field's own message comes before these. */
function complaint(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  const unit = { string: ' characters', array: ' entries' }[String(issue.origin)] ?? '';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${nouns[issue.expected] ?? issue.expected}`;
    case 'too_small':
      if (unit) return 'must not be empty';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `must ${unit ? 'have' : 'be'} at most ${issue.maximum}${unit}`;
    case 'invalid_value':
      return `cannot be ${typeof issue.input === 'string' ? quote(issue.input) : 'that'}`;
    default:
      return undefined;
  }
}

function hintFor(issue: z.core.$ZodIssue, path: Path): string {
  if (issue.input === undefined) return 'Add it.';
  if (issue.code === 'invalid_value') {
    return suggest(typeof issue.input === 'string' ? issue.input : '', issue.values.map(String));
  }
  if (issue.code !== 'invalid_type') return 'Correct the value.';
  if (issue.expected === 'string') {
    const isListOfNames = Array.isArray(issue.input) && path[0] === 'edges';
    return isListOfNames
      ? 'Write a separate edge for each.'
      : 'In YAML, put text in quotes when it could be read as something else.';
  }
  if (issue.expected === 'boolean') return 'Write true or false, without quotes.';
  return issue.expected === 'array'
    ? 'Write even one entry as [entry].'
    : 'Write it without quotes or a unit.';
}

function codeFor(path: Path, otherwise: 'document.unknown_key' | 'document.invalid_value'): Finding['code'] {
  return path[0] === 'nodes' && path[2] === 'config' ? 'node.invalid_config' : otherwise;
}

function notAMap(value: Json | undefined, path: Path): Finding {
  return {
    code: codeFor(path, 'document.invalid_value'),
    path,
    message: `${formatPath(path) || 'The document'} must be a map.`,
    hint: `Write it as "key: value" entries${Array.isArray(value) ? ', without the dashes of a list' : ''}.`,
  };
}

export function checkValue(field: z.core.$ZodType, value: Json | undefined, path: Path): Finding[] {
  const inner = unwrap(field);
  if (value !== undefined && inner instanceof z.ZodObject) return checkSettings(inner, value, path);
  const issues = tryParse(field, value, { error: complaint, reportInput: true }).error?.issues ?? [];
  if (issues.length > 0 && inner instanceof z.ZodCustom) return [notAMap(value, path)];
  return issues.map((issue) => {
    const at = [...path, ...(issue.path as Path)];
    if (issue.code === 'custom' && issue.params?.limit)
      return pastLimit(issue.params.limit, formatPath(at), at);
    return {
      code: codeFor(at, 'document.invalid_value'),
      path: at,
      message: `${formatPath(at)} ${issue.message}.`,
      hint: hintFor(issue, at),
      isGap: value === undefined,
    };
  });
}

/** A map one level in or out, whose keys a slip of indentation puts in the wrong place. */
interface Neighbour {
  shape: z.ZodObject;
  /** Finishes "It belongs". */
  place: string;
}

/** Checks a map with fixed keys. Each key is judged alone, so that one mistake hides no other. */
export function checkSettings(shape: z.ZodObject, value: Json, path: Path, neighbour?: Neighbour): Finding[] {
  if (!isJsonObject(value)) return [notAMap(value, path)];
  const known = Object.keys(shape.shape);
  const strangers = Object.keys(value)
    .filter((key) => !known.includes(key))
    .map(
      (key): Finding => ({
        code: codeFor(path, 'document.unknown_key'),
        path: [...path, key],
        message: `${formatPath(path) || (shape.description ?? 'A harness')} has no key ${quote(key)}.`,
        hint: () =>
          neighbour && Object.hasOwn(neighbour.shape.shape, key)
            ? `It belongs ${neighbour.place}.`
            : suggest(key, known),
      }),
    );
  const fields = Object.entries(shape.shape);
  return [...strangers, ...fields.flatMap(([key, field]) => checkValue(field, value[key], [...path, key]))];
}
