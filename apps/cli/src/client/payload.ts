import {
  isJsonObject,
  type Json,
  type JsonObject,
  limits,
  nestsDeeperThan,
  parseJson,
} from '@synod/contracts';
import { CommandError, exitCodes, messageOf } from '../command-error.ts';
import { type Files, nameOf, readText } from './files.ts';

type Pair = [key: string, value: string];

export interface FieldOptions {
  rawField?: Pair[];
  field?: Pair[];
}

/** A JSON object, given as text or as a file, with the fields of `-f` and `-F` laid over it. */
export async function readPayload(
  files: Files,
  source: string | undefined,
  { rawField = [], field = [] }: FieldOptions,
): Promise<JsonObject> {
  const entries: [string, Json][] =
    source === undefined ? [] : Object.entries(await readObject(files, source));
  entries.push(...rawField);
  for (const [key, value] of field) entries.push([key, await typed(files, key, value)]);
  return Object.fromEntries(entries);
}

async function readObject(files: Files, source: string): Promise<JsonObject> {
  const isInline = /^\s*([{["]|$)/.test(source);
  const file = source.replace(/^@/, '');
  const name = isInline ? 'The argument' : nameOf(file);
  const value = parse(isInline ? source : await readText(files, file), name);
  if (isJsonObject(value)) return value;
  throw new CommandError(`${name} must hold a JSON object, such as {"topic": "retries"}.`, exitCodes.usage);
}

/** What starts as a list or an object must be one, so a slip is not sent as text. */
async function typed(files: Files, key: string, value: string): Promise<Json> {
  if (value.startsWith('@')) return readText(files, value.slice(1));
  const isJson = /^\s*[{["]|^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?)$/.test(value);
  return isJson ? parse(value, `The field ${key}`) : value;
}

function parse(text: string, name: string): Json {
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new CommandError(`${name} is not valid JSON: ${messageOf(error)}`, exitCodes.usage);
  }
  // Past some depth it could not even be sent. Up to there, the server says which limit holds.
  if (!nestsDeeperThan(value, 2 * limits.nesting_levels.max)) return value;
  throw new CommandError(`${name} passes the limit nesting_levels of ${limits.nesting_levels.max}.`);
}
