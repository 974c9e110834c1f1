import {
  isJsonObject,
  type Json,
  type JsonObject,
  jsonBytes,
  jsonPage,
  limits,
  pointerTo,
  READ_THE_REST,
  truncate,
  valueAt,
  type WorkContext,
} from '@synod/contracts';
import { type Part, withoutKeys } from './context-policy.ts';

type Omission = NonNullable<WorkContext['omitted']>[number];

const PREVIEW_BYTES = 1000;
/** Room for a preview, its key and its entry in `omitted`. */
const STAND_IN_BYTES = 2000;
/** A list up to this size costs less to send to every element than to ask for. */
const SHARED_LIST_CHARS = 16 * 1024;
const SEE = 'work.read_context';
/** The work cannot be done without these, so they are given room first. */
const ESSENTIAL: (keyof WorkContext)[] = ['prompt', 'item', 'deliberation'];

/** Puts `parts` into `frame`, whole while the limit has room, smallest first. The rest are cut short and marked. */
export function fitted(frame: WorkContext, parts: Part[]): WorkContext {
  const omitted: Omission[] = [];
  const sized = parts.map((whole) => {
    const part = withoutLongLists(whole, omitted);
    return { part, bytes: part.bytes ?? jsonBytes(part.value), fits: false };
  });
  let room =
    limits.context_bytes.max - jsonBytes(frame) - (parts.length + omitted.length + 1) * STAND_IN_BYTES;
  const rank = ({ path }: Part): number => Number(!ESSENTIAL.includes(path[0]));
  for (const entry of sized.toSorted((a, b) => rank(a.part) - rank(b.part) || a.bytes - b.bytes)) {
    const needed = Math.max(entry.bytes - PREVIEW_BYTES, 0);
    entry.fits = needed <= Math.max(room, 0);
    if (entry.fits) room -= needed;
  }

  const context: Record<string, unknown> = { ...frame };
  for (const { part, fits } of sized) {
    const [field, key] = part.path;
    const value = fits ? withoutKeys(part.value, part.hidden ?? []) : standInFor(part);
    if (!fits) omitted.push({ part: pointerTo(part.path), reason: 'too_large' });
    if (key === undefined) context[field] = value;
    else (context[field] as JsonObject)[key] = value as Json;
  }
  if (omitted.length === 0) return context as WorkContext;
  return { ...(context as WorkContext), next_action: `${frame.next_action} ${READ_THE_REST}`, omitted };
}

/** A field that the contract gives a shape keeps that shape, or is left out. */
function standInFor({ path: [field], value, hidden }: Part): Json | undefined {
  if (field === 'prompt') return `${[...String(value).slice(0, 200)].slice(0, -1).join('')}… (cut short)`;
  if (field === 'feedback' || field === 'artifacts' || field === 'deliberation') return undefined;
  return previewOf(value, hidden);
}

function previewOf(value: Json, hidden?: string[]): JsonObject {
  return { ...truncate(value, PREVIEW_BYTES, hidden), see: SEE };
}

/** Sent with each of its elements, a list would cost the square of its length. */
function withoutLongLists(whole: Part, omitted: Omission[]): Part {
  let part = whole;
  for (const path of whole.lists ?? []) {
    const { hidden } = part;
    const list = valueAt(part.value, path, hidden);
    if (!Array.isArray(list) || !jsonPage(list, SHARED_LIST_CHARS, { hidden }).next) continue;
    omitted.push({ part: pointerTo([...part.path, ...path]), reason: 'for_each_list' });
    part = { ...part, value: replaced(part.value, path, previewOf(list, hidden)), bytes: undefined };
  }
  return part;
}

function replaced(value: Json, [key, ...rest]: string[], by: Json): Json {
  if (key === undefined || !isJsonObject(value)) return by;
  return { ...value, [key]: replaced(value[key] as Json, rest, by) };
}
