import { canonicalJson, isJsonObject, type Json } from '@synod/contracts';
import { type Document, isMap, isSeq, parseDocument } from 'yaml';
import { decodeYaml } from '../document/decode.ts';
import { canonicalForm } from '../document/normal-form.ts';
import type { HarnessDocument } from '../document/shape.ts';
import { withoutFence } from '../document/text.ts';
import { readHarness } from '../validation/validate.ts';
import { exportDocument } from './export.ts';

type Format = 'yaml' | 'json';

/** A document, with the text that it was read from. */
export interface Written {
  document: HarnessDocument;
  source?: string;
  /** The document that the source holds, once edits have made the two differ. */
  original?: HarnessDocument;
}

function formatOf(text: string): Format {
  try {
    JSON.parse(text);
    return 'json';
  } catch {
    return 'yaml';
  }
}

/** What is worth keeping of a text that was read as a harness. JSON on one line is a program's, with no layout. */
export function sourceOf(sent: string): string | undefined {
  const decoded = decodeYaml(sent);
  if (decoded === undefined) return undefined;
  const bare = withoutFence(decoded);
  const text = bare === decoded ? bare : bare.replace(/^\s*\n/, '');
  return formatOf(text) === 'json' && !text.trim().includes('\n') ? undefined : text;
}

/** Changes only what differs, so that the comments on everything else stay. */
function amend(yaml: Document, path: string[], before: Json | undefined, after: Json | undefined): void {
  if (after === undefined) return void yaml.deleteIn(path);
  if (before !== undefined && canonicalJson(before) === canonicalJson(after)) return;
  const node = yaml.getIn(path, true);
  if (isMap(node) && isJsonObject(before) && isJsonObject(after)) {
    const [older, newer] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    for (const key of new Set([...older.keys(), ...newer.keys()]))
      amend(yaml, [...path, key], older.get(key), newer.get(key));
  } else if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) {
    const kept = new Map(before.map((item, at) => [canonicalJson(item), node.items[at]]));
    node.items = after.map((item) => kept.get(canonicalJson(item)) ?? yaml.createNode(item, { flow: true }));
  } else yaml.setIn(path, after);
}

/** Undefined where an edit cannot be told in the text, as when it changes one use of an anchor. */
function amended(source: string, original: HarnessDocument, document: HarnessDocument): string | undefined {
  const yaml = parseDocument(source, { schema: 'core' });
  amend(yaml, [], original, document);
  try {
    const text = yaml.toString({ lineWidth: 0 });
    const read = readHarness(text).document;
    return read && canonicalForm(read) === canonicalForm(document) ? text : undefined;
  } catch {
    return undefined;
  }
}

/** A version as text: as its author wrote it, unless another format is asked for or there is no such text. */
export function exportVersion({ document, source, original }: Written, format?: Format): string {
  if (source === undefined) return exportDocument(document, format ?? 'yaml');
  const written = formatOf(source);
  if (format !== undefined && format !== written) return exportDocument(document, format);
  if (!original) return source;
  return (written === 'yaml' && amended(source, original, document)) || exportDocument(document, written);
}
