import { isJsonObject, type Json, type JsonObject, keysOf } from '@synod/contracts';
import uri from 'fast-uri';
import type { Effort } from '../effort.ts';
import type { Path } from '../finding.ts';
import { partsOf } from './parts.ts';
import { SchemaError } from './problems.ts';

/** No `$dynamicAnchor` can have this name, so it stands for 2019-09's `$recursiveAnchor: true`. */
export const RECURSIVE_ANCHOR = '#';

/** The root of a schema, or a part with an id of its own. References inside it are relative to it. */
export interface Resource {
  address: string;
  root: JsonObject;
  anchors: Map<string, JsonObject>;
}

/** Where a part stands. */
export interface Spot {
  path: Path;
  resource: Resource;
}

interface Naming {
  keywords: ReadonlyMap<string, unknown>;
  idKeyword: string;
}

function split(reference: string): [address: string, fragment: string] {
  const at = reference.indexOf('#');
  return at < 0 ? [reference, ''] : [reference.slice(0, at), reference.slice(at + 1)];
}

function decoded(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** The parts of one schema, and what its references lead to. Nothing is ever fetched. */
export class References {
  readonly spots = new Map<JsonObject, Spot>();
  /** By name, the parts that bear a dynamic anchor. */
  readonly dynamicAnchors = new Map<string, Map<Resource, JsonObject>>();
  private readonly resources = new Map<string, Resource>();

  /** No object may stand at two places in `root`. */
  constructor(
    root: JsonObject,
    private readonly naming: Naming,
    private readonly effort: Effort,
  ) {
    this.add(root, []);
  }

  spotOf(part: JsonObject): Spot {
    return this.spots.get(part) as Spot;
  }

  /** Throws `SchemaError` for a reference that leads to no schema. */
  resolve(reference: string, from: JsonObject): JsonObject | boolean {
    const spot = this.spotOf(from);
    const [address, fragment] = split(reference);
    const resource = address ? this.resources.get(this.absolute(address, spot.resource)) : spot.resource;
    const target = resource && this.find(resource, decoded(fragment));
    if (isJsonObject(target) || typeof target === 'boolean') return target;
    const keyword = ['$ref', '$dynamicRef', '$recursiveRef']
      .filter((name) => from[name] === reference)
      .slice(0, 1);
    const problem = resource ? 'leads to no schema' : 'leads outside the schema, and nothing is fetched';
    throw SchemaError.at([...spot.path, ...keyword], problem);
  }

  private absolute(address: string, within?: Resource): string {
    const base = within?.address ?? '';
    this.effort.spendOn('address_char', base.length + address.length);
    return uri.resolve(base, address);
  }

  private find(resource: Resource, fragment: string): Json | undefined {
    if (fragment === '' || fragment === '/') return resource.root;
    if (!fragment.startsWith('/')) return resource.anchors.get(fragment);
    const keys = keysOf(fragment);
    let [target, around]: [Json | undefined, Resource] = [resource.root, resource];
    for (const key of keys) {
      if (isJsonObject(target)) around = this.spots.get(target)?.resource ?? around;
      target =
        typeof target === 'object' && target && Object.hasOwn(target, key)
          ? (target as JsonObject)[key]
          : undefined;
    }
    // It may stand under a key that is no keyword, such as OpenAPI's `components`.
    if (isJsonObject(target)) this.add(target, [...this.spotOf(resource.root).path, ...keys], around);
    return target;
  }

  private add(part: JsonObject, path: Path, around?: Resource): void {
    if (this.spots.has(part)) return;
    const id = part[this.naming.idKeyword];
    const [address, anchor] = split(typeof id === 'string' ? id : '');
    const resource = around && !address ? around : this.open(this.absolute(address, around), part);
    this.spots.set(part, { path, resource });
    for (const name of [anchor, part.$anchor, part.$dynamicAnchor])
      if (typeof name === 'string' && name !== '') resource.anchors.set(name, part);
    const dynamic =
      part.$recursiveAnchor === true && resource.root === part ? RECURSIVE_ANCHOR : part.$dynamicAnchor;
    if (typeof dynamic === 'string')
      this.dynamicAnchors.set(dynamic, (this.dynamicAnchors.get(dynamic) ?? new Map()).set(resource, part));
    for (const [keyword, argument] of Object.entries(part)) {
      if (!this.naming.keywords.has(keyword)) continue;
      for (const [steps, inner] of partsOf(keyword, argument))
        if (isJsonObject(inner)) this.add(inner, [...path, keyword, ...steps], resource);
    }
  }

  private open(address: string, root: JsonObject): Resource {
    const resource: Resource = { address, root, anchors: new Map() };
    if (!this.resources.has(address)) this.resources.set(address, resource);
    return resource;
  }
}
