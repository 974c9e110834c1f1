import { createHash } from 'node:crypto';
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { canonicalJson, isJsonObject, type Json } from '@synod/contracts';
import { contains } from '../../workspace/paths.ts';
import type { Quirks } from '../presets.ts';
import type { CallItem } from '../transcript/tool-call.ts';
import { pathsOf } from './approval.ts';

/** Fields of a command's input that explain or number it, and do not change what it does. */
const COMMENTARY = new Set(['description', 'justification', 'reason', 'timeout', 'call_id', 'turn_id']);
const FILE_KINDS = new Set(['read', 'edit']);
const HIDDEN = /(^|\/)\./;

/** Where a write to the path would land. Unknown for a link that leads nowhere yet. */
function destination(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
    const parent = destination(dirname(path));
    return parent && join(parent, basename(path));
  } catch {
    return undefined;
  }
}

/** Hidden files hold settings and hooks, through which an edit could grant the agent more than edits. */
function isOrdinary(path: string, folder: string, quirks: Quirks): boolean {
  const way = relative(folder, path);
  return contains(folder, path) && !HIDDEN.test(way) && !quirks.settingsFiles?.test(way);
}

function fileScope(call: CallItem, folder: string, quirks: Quirks): Json | undefined {
  // An agent may read a relative path, or a `..` after a link, in another way than the system does.
  const paths = pathsOf(call).map((path) => (resolve(path) === path ? destination(path) : undefined));
  if (paths.length === 0 || !paths.every((path) => path !== undefined)) return undefined;
  const root = destination(folder) ?? folder;
  const special = paths.filter((path) => !isOrdinary(path, root, quirks)).sort();
  return { special, hasOrdinary: special.length < paths.length };
}

function inputScope({ kind, title, input }: CallItem): Json | undefined {
  const fields = Object.entries(isJsonObject(input) ? input : { input: input ?? null });
  const telling = fields.filter(
    ([name, value]) => value !== null && !(kind === 'execute' && COMMENTARY.has(name)),
  );
  // A title alone may be as vague as "Terminal".
  if (telling.length === 0) return undefined;
  const isCommand = kind === 'execute' && telling.some(([name]) => name === 'command');
  return { input: Object.fromEntries(telling), title: isCommand ? null : title };
}

/**
 * Two calls are alike when this is equal: reads or edits of the folder's ordinary files, reads or edits of the
 * same other files, or else the very same input. A call that is not known in full is like no other.
 */
export function likenessOf(call: CallItem, folder: string, quirks: Quirks): string | undefined {
  if (call.truncated) return undefined;
  const scope = (FILE_KINDS.has(call.kind) ? fileScope(call, folder, quirks) : undefined) ?? inputScope(call);
  if (scope === undefined) return undefined;
  return createHash('sha256')
    .update(canonicalJson([call.kind, scope]))
    .digest('base64');
}
