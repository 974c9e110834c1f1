import { isJsonObject, isPastExactRange, type Json, type LimitName, limits } from '@synod/contracts';
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { type Finding, type Path, type Position, pastLimit, quote } from '../finding.ts';

const INTEGER = /^(?:[-+]?\d+|0x[\da-fA-F]+|0o[0-7]+)$/;

/** A value, with where it and its parts stand in the text. */
export interface Located {
  value: Json;
  offset: number;
  /** How a bare scalar that YAML does not read as text was written. */
  spelling?: string;
  parts?: ReadonlyMap<string, Located>;
  /** At most the bytes of its JSON, aliases expanded. */
  weight: number;
  depth: number;
}

/** Ends a reading that would not fit in memory or on the stack. */
export class PastLimit extends Error {
  constructor(readonly finding: Finding) {
    super(finding.message);
  }
}

/**
 * Turns YAML nodes into JSON. An alias shares its anchor's value and is weighed as a copy, so a
 * document that would explode is refused before anything walks it.
 */
export class YamlReader {
  readonly findings: Finding[] = [];
  private readonly anchors = new Map<string, Located>();
  private aliasedBytes = 0;

  constructor(private readonly positionAt: (offset: number) => Position) {}

  read(node: ParsedNode | null, path: Path): Located {
    const offset = node?.range[0] ?? 0;
    if (path.length > limits.nesting_levels.max) this.stop('nesting_levels', offset);
    if (isAlias(node)) return { ...this.resolve(node.source, path, offset), offset };
    const located = isMap(node)
      ? this.readMap(node, path)
      : isSeq(node)
        ? this.readList(node, path)
        : this.readScalar(node, path);
    if (located.depth > limits.nesting_levels.max) this.stop('nesting_levels', offset);
    if (node?.anchor) this.anchors.set(node.anchor, located);
    return located;
  }

  private resolve(anchor: string, path: Path, offset: number): Located {
    const located = this.anchors.get(anchor);
    this.aliasedBytes += located?.weight ?? 0;
    if (this.aliasedBytes > limits.document_bytes.max) this.stop('document_bytes', offset);
    if (located) return located;
    const hint = 'Mark an earlier value with &name, or put text that starts with * in quotes.';
    this.report('document.syntax', path, offset, `No anchor ${quote(anchor)} ends before this alias.`, hint);
    return leaf(null, offset);
  }

  private readScalar(node: Scalar.Parsed | null, path: Path): Located {
    if (!node) return leaf(null, 0);
    const { value, range, source } = node;
    if (node.tag === '!') {
      const hint = 'Put an expression that starts with ! in quotes.';
      this.report('document.syntax', path, range[0], 'YAML drops the ! before this value.', hint);
    }
    if (isPastExactRange(value) && staysText(value, source)) return leaf(source, range[0]);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      const hint = 'Write an ordinary number, or put it in quotes to make it text.';
      this.report('document.invalid_value', path, range[0], `JSON has no number ${quote(source)}.`, hint);
      return leaf(null, range[0]);
    }
    return leaf(value as Json, range[0], typeof value === 'string' || node.tag ? undefined : source);
  }

  private readList(node: YAMLSeq.Parsed, path: Path): Located {
    const items = node.items.map((item, at) => this.read(item, [...path, at]));
    const value = items.map((item) => item.value);
    return branch(value, node.range[0], new Map(items.map((item, at) => [String(at), item])));
  }

  private readMap(node: YAMLMap.Parsed, path: Path): Located {
    const own = new Map<string, Located>();
    const merged: Located[][] = [];
    for (const [at, pair] of node.items.entries()) {
      const offset = pair.key?.range[0] ?? node.range[0];
      if (node.flow && pair.value === null) {
        const before = node.items[at - 1];
        if (isUnquoted(before?.value)) this.reportCut(before.value, path, offset);
      }
      if (isScalar(pair.key) && pair.key.type === 'PLAIN' && pair.key.source === '<<') {
        merged.push(this.mergeSources(this.read(pair.value, path), path, offset));
        continue;
      }
      const key = this.readKey(pair.key, path, offset);
      if (key === undefined) continue;
      if (own.has(key)) this.reportDuplicate(key, [...path, key], offset, own.get(key)?.offset ?? 0);
      own.set(key, { ...this.read(pair.value, [...path, key]), offset });
    }
    const parts = new Map([
      ...merged
        .flat()
        .toReversed()
        .flatMap((source) => [...(source.parts ?? [])]),
      ...own,
    ]);
    const value = Object.fromEntries([...parts].map(([key, part]) => [key, part.value]));
    return branch(value, node.range[0], parts);
  }

  private readKey(node: ParsedNode | null, path: Path, offset: number): string | undefined {
    const { value } = this.read(node, path);
    if (isScalar(node)) return typeof value === 'string' ? value : node.source;
    if (typeof value !== 'object') return String(value);
    const hint = 'Put text that starts with {{ in quotes, as in prompt: "{{ input.topic }}".';
    this.report('document.syntax', path, offset, 'A map or a list stands where a key should.', hint);
    return undefined;
  }

  private mergeSources(located: Located, path: Path, offset: number): Located[] {
    const sources = Array.isArray(located.value) ? [...(located.parts?.values() ?? [])] : [located];
    if (sources.every(({ value }) => isJsonObject(value))) return sources;
    this.report(
      'document.syntax',
      path,
      offset,
      'Only maps can be merged with <<.',
      'Write <<: *anchor_of_a_map.',
    );
    return [];
  }

  /** To YAML, `{ max_tokens: 100,000 }` is 100 and a key without a value. Letting that pass would lose the rest. */
  private reportCut({ source }: Scalar.Parsed, path: Path, offset: number): void {
    const message = `Between { and }, the comma ends the value ${quote(source)}.`;
    const hint = 'Put text that holds a comma in quotes, and write a number without one.';
    this.report('document.syntax', path, offset, message, hint);
  }

  private reportDuplicate(key: string, path: Path, offset: number, firstOffset: number): void {
    const message = `The key ${quote(key)} is already on line ${this.positionAt(firstOffset).line}.`;
    this.report('document.duplicate_key', path, offset, message, 'Rename or remove one of the two.');
  }

  private report(code: Finding['code'], path: Path, offset: number, message: string, hint: string): void {
    this.findings.push({ code, path, message, hint, position: this.positionAt(offset) });
  }

  private stop(limit: LimitName, offset: number): never {
    throw new PastLimit({ ...pastLimit(limit, 'The document', []), position: this.positionAt(offset) });
  }
}

/** As in JSON: an integer that would lose digits, or a number that would be infinite, such as the hash `123e456`. */
function staysText(number: number, source: string): boolean {
  return Number.isFinite(number) ? INTEGER.test(source) : /\d/.test(source);
}

function isUnquoted(node: ParsedNode | null | undefined): node is Scalar.Parsed {
  return isScalar(node) && node.type === 'PLAIN' && node.value !== null;
}

function leaf(value: Json, offset: number, spelling?: string): Located {
  const weight = typeof value === 'string' ? value.length + 2 : spelling?.length || 1;
  return { value, offset, spelling: spelling || undefined, weight, depth: 0 };
}

function branch(value: Json, offset: number, parts: ReadonlyMap<string, Located>): Located {
  let [weight, depth] = [1, 1];
  for (const [key, part] of parts) {
    weight += part.weight + (Array.isArray(value) ? 1 : key.length + 4);
    depth = Math.max(depth, part.depth + 1);
  }
  return { value, offset, parts, weight, depth };
}
