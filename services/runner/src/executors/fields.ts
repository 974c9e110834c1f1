import { isJsonObject, type Json, type JsonObject, parseJson } from '@synod/contracts';

// The CLIs change their events from release to release, so one odd field must not cost the rest of an event.

export function jsonOf(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function object(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objects(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

export function text(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function amount(value: Json | undefined): number | undefined {
  return typeof value === 'number' && value >= 0 && value <= 1e11 ? value : undefined;
}

export function tokens(...values: (Json | undefined)[]): number {
  return Math.round(values.reduce<number>((sum, value) => sum + (amount(value) ?? 0), 0));
}

/** What a tool was called on: its command or path, or else its first text. */
export function subjectOf(input: Json | undefined): string | undefined {
  const fields = object(input);
  return [fields.command, fields.file_path, ...Object.values(fields)].map(text).find(Boolean);
}
