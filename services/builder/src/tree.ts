import {
  type Caller,
  type HarnessProblem,
  type HarnessWarningCode,
  isRefusal,
  jsonBytes,
  limitExceeded,
  limits,
  type PinnedVersion,
  type PublishedVersion,
  type Reach,
  Refusal,
  reaches,
  reachWith,
} from '@synod/contracts';
import { type ChildReference, childReferencesOf, type HarnessDocument } from '@synod/harness';
import { streamOfHarness } from './address.ts';
import { startableVersion } from './harness/protection.ts';
import { READERS } from './harness/teams.ts';
import type { Harnesses } from './harnesses.ts';

type Version = Pick<PublishedVersion, 'harness_key' | 'version_id' | 'document'> & { version?: number };

/** Follows `child_run` nodes down from a root, and refuses at the first thing that would keep a child from starting. */
class TreeWalk {
  readonly pinned = new Map<string, PinnedVersion>();
  /** By version id: the most levels of children below it. */
  private readonly heights = new Map<string, number>();
  private bytes = 0;

  constructor(
    private readonly harnesses: Harnesses,
    private readonly starter: Caller,
    private readonly reach: Reach,
    /** A document that is not live yet, and stands for its harness as if it were. */
    private readonly candidate?: Version,
  ) {}

  /** `path` leads from the root to the version that has the reference. Gives the levels below that version. */
  async follow(child: ChildReference, path: Version[]): Promise<number> {
    const version = await this.resolve(child, path.at(-1) as Version);
    const way = [...path, version];
    if (path.some(({ version_id }) => version_id === version.version_id)) throw cycle(way);
    let height = this.heights.get(version.version_id);
    if (path.length + (height ?? 0) > limits.tree_depth.max)
      throw limitExceeded(
        'tree_depth',
        `The nesting of ${way.map(nameOf).join(' > ')}${height ? ' and below' : ''}`,
      );
    if (height === undefined) {
      height = 0;
      for (const inner of referencesIn(version)) height = Math.max(height, await this.follow(inner, way));
      this.heights.set(version.version_id, height);
    }
    return height + 1;
  }

  private async resolve(
    { node, reference, harness, version }: ChildReference,
    parent: Version,
  ): Promise<Version> {
    if (version === undefined && harness === this.candidate?.harness_key) return this.candidate;
    const known = this.pinned.get(reference);
    if (known) return known;
    const state = await this.harnesses.read(this.reach, streamOfHarness(this.starter.org, harness));
    let found: PublishedVersion;
    try {
      found = startableVersion(state, { harness_id: harness, version }, this.starter);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const message = `"${node}" in ${nameOf(parent)} cannot start ${reference}. ${error.message}`;
      throw new Refusal(error.code, message, error.hint, { ...error.details, node, harness: reference });
    }
    this.pinned.set(reference, { reference, ...found });
    this.bytes += jsonBytes(found.document);
    if (this.pinned.size > limits.tree_harnesses.max)
      throw limitExceeded('tree_harnesses', 'The tree of harnesses');
    if (this.bytes > limits.tree_bytes.max) throw limitExceeded('tree_bytes', 'The tree of harnesses');
    return found;
  }
}

function referencesIn({ document }: Version): ChildReference[] {
  return childReferencesOf(document as HarnessDocument);
}

function nameOf({ harness_key, version }: Version): string {
  return version === undefined ? harness_key : `${harness_key}@${version}`;
}

function cycle(way: Version[]): Refusal {
  const path = way.map(nameOf);
  return new Refusal(
    'child.cycle',
    `A harness would start itself without end: ${path.join(' > ')}.`,
    'Remove one of these child_run nodes. To repeat something, use a loop.',
    { path },
  );
}

/**
 * A run's team sees its children's prompts. So they are of shared harnesses, or of that team's or the root's, even
 * if whoever starts the run could read more.
 */
function reachBelow(starter: Caller, teams: (string | undefined)[]): Reach {
  const reach = reachWith(starter, READERS);
  const named = teams.filter((team) => team !== undefined);
  return named.length === 0 ? reach : { ...reach, teams: named.filter((team) => reaches(reach, team)) };
}

/** A root's version, with the versions of all that may run below it, as its starter may start them now. */
export async function withTree(
  harnesses: Harnesses,
  starter: Caller,
  root: PublishedVersion,
  teams: (string | undefined)[],
): Promise<PublishedVersion> {
  const walk = new TreeWalk(harnesses, starter, reachBelow(starter, teams));
  for (const child of referencesIn(root)) await walk.follow(child, [root]);
  return walk.pinned.size > 0 ? { ...root, tree: [...walk.pinned.values()] } : root;
}

/** What would refuse a start if this document were live. They are warnings, as other harnesses change by themselves. */
export async function treeWarnings(
  harnesses: Harnesses,
  caller: Caller,
  document: HarnessDocument | undefined,
): Promise<HarnessProblem[]> {
  if (!document) return [];
  const root = { harness_key: document.key, version_id: 'candidate', document };
  const walk = new TreeWalk(harnesses, caller, reachBelow(caller, [document.team]), root);
  const warnings: HarnessProblem[] = [];
  for (const child of referencesIn(root)) {
    try {
      await walk.follow(child, [root]);
    } catch (error) {
      if (!isRefusal(error) || error.code === 'unavailable') throw error;
      const code: HarnessWarningCode = error.code === 'child.cycle' ? error.code : 'child.unstartable';
      warnings.push({
        code,
        message: error.message,
        hint: error.hint,
        path: `nodes.${child.node}.config.harness`,
      });
      if (error.code === 'limit.exceeded') break;
    }
  }
  return warnings;
}
