import {
  type Input,
  isJsonObject,
  type Json,
  jsonPage,
  keysOf,
  type Output,
  placeOf,
  Refusal,
  type readWorkContext,
  valueAt,
  type WorkContext,
} from '@synod/contracts';
import { workspaceFor } from '../code/views.ts';
import type { Lease, Run, Step } from '../state.ts';
import { fitted } from './context-limit.ts';
import { type Part, withinMaxTokens, withoutKeys } from './context-policy.ts';
import { HAND_IN_CODE } from './instructions.ts';
import { feedbackFor, stepsShownTo } from './sight.ts';

/** What the holder of a lease is told, within the limit of one answer. */
export function contextOf(run: Run, lease: Lease): WorkContext {
  const { frame, parts } = wholeContext(run, lease);
  return fitted(frame, parts);
}

/** A page of a part of the context, however large that is. */
export function readContext(
  run: Run,
  lease: Lease,
  { part: pointer, cursor, max_chars }: Pick<Input<typeof readWorkContext>, 'part' | 'cursor' | 'max_chars'>,
): Output<typeof readWorkContext> {
  const from = placeOf(cursor);
  const { frame, parts } = wholeContext(run, lease);
  const path = keysOf(pointer);
  const holder = parts.find((part) => part.path.every((key, at) => key === path[at]));
  const value = holder
    ? valueAt(holder.value, path.slice(holder.path.length), holder.hidden)
    : valueAt(withSection(frame, parts, path[0]), path);
  if (value === undefined || path.length === 0)
    throw new Refusal(
      'not_found',
      'The context has no such part.',
      'Pass a part that context.omitted names.',
    );
  const { text, next } = jsonPage(value, max_chars, { from, hidden: holder?.hidden });
  return { text, next_cursor: next?.join('.') ?? null };
}

/** The frame, with one of its sections of outputs filled in. */
function withSection(frame: WorkContext, parts: Part[], section = ''): Json {
  const outputs = parts
    .filter(({ path }) => path[0] === section)
    .map(({ path, value, hidden = [] }) => [path[1], withoutKeys(value, hidden)]);
  return { ...frame, ...(outputs.length > 0 && { [section]: Object.fromEntries(outputs) }) } as Json;
}

/** Whether a text stands anywhere in the context, be it in a part that one answer has no room for. */
export function contextMentions(run: Run, lease: Lease, text: string): boolean {
  const { frame, parts } = wholeContext(run, lease);
  const mentions = (value: Json, hidden?: string[]): boolean => {
    if (Array.isArray(value)) return value.some((element) => mentions(element, hidden));
    if (!isJsonObject(value)) return typeof value === 'string' && value.includes(text);
    return Object.keys(value).some(
      (key) => !hidden?.includes(key) && (key.includes(text) || mentions(value[key] as Json, hidden)),
    );
  };
  // The last parts are the list of artifacts and the feedback, which are short and the likeliest.
  return (
    mentions(frame as Json) || parts.findLast(({ value, hidden }) => mentions(value, hidden)) !== undefined
  );
}

/** `frame` is what other limits keep small. */
function wholeContext(run: Run, lease: Lease): { frame: WorkContext; parts: Part[] } {
  const { item } = lease;
  const { step, work } = item;
  const workspace = run.code && workspaceFor(run, run.code, item);
  const brief = work.brief(run, lease);
  if (item.requirements.runner?.only) return { frame: { ...brief, workspace }, parts: [] };

  const { item: element, deliberation, ...rest } = brief;
  const frame: WorkContext = { ...rest };
  const parts: Part[] = [];
  const show = (field: keyof WorkContext, value: unknown): unknown =>
    value !== undefined && parts.push({ path: [field], value: value as Json });
  show('prompt', item.prompt);
  show('item', element);
  show('deliberation', deliberation);

  const policy = run.harness.policies.context;
  const { role, elementSources = [] } = work;
  const hidden = policy.exclude;
  const listsIn = (...start: string[]): string[][] =>
    elementSources
      .filter((path) => start.every((key, at) => path[at] === key))
      .map((path) => path.slice(start.length));
  if (policy.sections.includes('run_input'))
    parts.push({ path: ['run_input'], value: run.created.input, hidden, lists: listsIn('input') });
  if (policy.sections.includes('role'))
    frame.role = { key: role.key, instructions: role.instructions ?? null };

  const outputs: Part[] = [];
  const shown = new Set<Step>();
  for (const [section, steps] of stepsShownTo(run, lease)) {
    frame[section] = {};
    for (const earlier of steps) {
      const { node, output: value, output_bytes: bytes } = earlier;
      outputs.push({
        path: [section, node.key],
        value,
        bytes,
        hidden,
        lists: listsIn('steps', node.key, 'output'),
      });
      shown.add(earlier);
    }
  }
  parts.push(...withinMaxTokens(policy, outputs));

  const artifacts = [...shown].flatMap(artifactsOf);
  if (artifacts.length > 0) show('artifacts', artifacts);
  const feedback = feedbackFor(run, step);
  if (feedback.length > 0) show('feedback', feedback);
  if (item.previous_attempt) frame.previous_attempt = item.previous_attempt;
  if (workspace) frame.workspace = workspace;
  if (workspace?.writable) frame.next_action += ` ${HAND_IN_CODE}`;
  if (role.executor)
    frame.executor = { ...role.executor, mode: workspace?.writable ? 'workspace-write' : 'read-only' };
  return { frame, parts };
}

function artifactsOf({ node, artifact_ids }: Step): NonNullable<WorkContext['artifacts']> {
  return artifact_ids.map((artifact_id) => ({ node: node.key, artifact_id }));
}
