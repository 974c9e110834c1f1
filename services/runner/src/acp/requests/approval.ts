import type { PermissionOption } from '@agentclientprotocol/sdk';
import {
  type ApprovalOption,
  abridged,
  type FileDiff,
  jsonBytes,
  Refusal,
  type SessionApproval,
} from '@synod/contracts';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Quirks } from '../presets.ts';
import { CONTENT_BYTES, cut } from '../transcript/size.ts';
import type { CallItem } from '../transcript/tool-call.ts';

const MOST_OPTIONS = 20;
const NAME_BYTES = 1000;
/** Comparing takes time with the square of the lines changed. Past this, a file is shown as replaced whole. */
const MOST_EDITS = 1000;

function unified({ path, old_text, new_text }: FileDiff): string {
  const from = old_text === null ? '/dev/null' : path;
  const options = { maxEditLength: MOST_EDITS, context: 3, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(from, path, old_text ?? '', new_text, undefined, undefined, options);
  if (patch !== undefined) return patch;
  const [before = [], after = []] = [old_text, new_text].map((text) => text?.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const marked = (sign: string, lines: string[]): string =>
    lines.map((line) => sign + (line.endsWith('\n') ? line : `${line}\n`)).join('');
  return `--- ${from}\n+++ ${path}\n@@ -1,${before.length} +1,${after.length} @@\n${marked('-', before)}${marked('+', after)}`;
}

export function pathsOf({ locations = [], diffs = [] }: CallItem): string[] {
  return [...new Set([...locations, ...diffs.map(({ path }) => path)])];
}

export function approvalOf(id: string, call: CallItem, options: PermissionOption[]): SessionApproval {
  const input = call.input ?? { paths: pathsOf(call) };
  const whole = call.diffs?.map(unified).join('');
  const diff = whole && cut(whole, CONTENT_BYTES - jsonBytes(input));
  return {
    approval_id: id,
    title: call.title,
    kind: call.kind,
    input,
    ...(diff && { diff }),
    options: options
      .filter(({ optionId }) => optionId.length <= NAME_BYTES)
      .slice(0, MOST_OPTIONS)
      .map(({ optionId, name, kind }) => ({ option_id: optionId, name: cut(name, NAME_BYTES), kind })),
    ...((call.truncated || diff !== whole) && { truncated: true }),
  };
}

/** An `allow_always` option is never among the choices, since the agent may write it down for good. */
export function onceOption({ options }: SessionApproval, optionId?: string): ApprovalOption | Refusal {
  const once = options.filter(({ kind }) => kind === 'allow_once');
  const chosen = once.find(({ option_id }) => optionId === undefined || option_id === optionId);
  if (chosen) return chosen;
  const choices = once.map(({ option_id }) => option_id);
  if (optionId === undefined || choices.length === 0) {
    const hint = "Reject it, or change the session's mode with session.set_config.";
    return new Refusal('input.invalid', 'The agent offers no way to allow this only once.', hint, {
      choices,
    });
  }
  return new Refusal(
    'input.invalid',
    `${JSON.stringify(abridged(optionId))} is not an option that allows this once.`,
    `Choose from ${choices.join(', ')}, or call session.allow or session.reject.`,
    { choices },
  );
}

export function sessionOption({ options }: SessionApproval, quirks: Quirks): ApprovalOption | undefined {
  return options.find(
    ({ kind, option_id }) => kind === 'allow_always' && quirks.sessionOnlyOptions?.includes(option_id),
  );
}

/** Without one, the request is cancelled: `reject_always` would be a lasting rule too. */
export function rejectOption({ options }: SessionApproval, quirks: Quirks): ApprovalOption | undefined {
  const once = options.filter(({ kind }) => kind === 'reject_once');
  return once.find(({ option_id }) => !quirks.turnEndingOptions?.includes(option_id)) ?? once[0];
}
