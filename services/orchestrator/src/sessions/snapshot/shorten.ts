import { firstChars, type Json, jsonBytes, type SessionItem, truncate } from '@synod/contracts';

/** A snapshot is often read by a model, whose context one large file would fill. */
const LONGEST_MESSAGE = 32_000;
const LONGEST_DETAIL = 4000;

function cut(text: string, length: number): string {
  return text.length <= length ? text : firstChars(text, length);
}

function cutValue(value: Json | undefined): Json | undefined {
  if (typeof value === 'string') return cut(value, LONGEST_DETAIL);
  return value === undefined || jsonBytes(value) <= LONGEST_DETAIL ? value : truncate(value, LONGEST_DETAIL);
}

function withPartsCut(item: SessionItem): SessionItem {
  if ('text' in item) return { ...item, text: cut(item.text, LONGEST_MESSAGE) };
  if (item.type === 'approval')
    return { ...item, input: cutValue(item.input), diff: item.diff && cut(item.diff, LONGEST_DETAIL) };
  if (item.type !== 'tool_call') return item;
  const diffs = item.diffs?.map(({ path, old_text, new_text }) => ({
    path,
    old_text: old_text && cut(old_text, LONGEST_DETAIL),
    new_text: cut(new_text, LONGEST_DETAIL),
  }));
  return { ...item, input: cutValue(item.input), output: cutValue(item.output), diffs };
}

function simplified(item: SessionItem): SessionItem {
  if (item.type === 'approval') return { ...item, input: undefined, diff: undefined };
  return item.type === 'tool_call'
    ? { ...item, input: undefined, output: undefined, diffs: undefined }
    : item;
}

export function shorten(whole: SessionItem, simplify: boolean): SessionItem {
  const item = simplify ? simplified(whole) : whole;
  const short = withPartsCut(item);
  return JSON.stringify(short) === JSON.stringify(item) ? item : { ...short, truncated: true };
}
