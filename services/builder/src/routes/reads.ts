import {
  checkHarness,
  diffVersions,
  exportHarness,
  getHarness,
  getVersion,
  Refusal,
  resolveVersion,
} from '@synod/contracts';
import { handle, handleMethod, type Route } from '@synod/eventing';
import {
  diffDocuments,
  exportVersion,
  formatChanges,
  readHarness,
  renderMermaid,
  validateHarness,
} from '@synod/harness';
import { streamOfHarness, streamOfQuery, type VersionQuery } from '../address.ts';
import { type Found, findHarness, queryVersion } from '../harness/lookup.ts';
import { digestOf, startableVersion } from '../harness/protection.ts';
import { referTo, summariseVersion, viewHarness } from '../harness/views.ts';
import type { Harnesses } from '../harnesses.ts';
import { treeWarnings, withTree } from '../tree.ts';

export function readRoutes(harnesses: Harnesses): Route[] {
  async function find(org: string, query: VersionQuery): Promise<Found> {
    return queryVersion(await harnesses.read(org, streamOfQuery(org, query)), query);
  }

  return [
    handleMethod(resolveVersion, async ({ org, starter, ...query }) => {
      const root = startableVersion(await harnesses.read(org, streamOfQuery(org, query)), query, starter);
      return withTree(harnesses, { ...starter, org }, root);
    }),

    handle(getHarness, async ({ harness_id }, { caller }) => {
      const state = await harnesses.read(caller.org, streamOfHarness(caller.org, harness_id));
      return viewHarness(findHarness(state, harness_id), caller);
    }),

    handle(getVersion, async (query, { caller }) => {
      const found = await find(caller.org, query);
      const { harness, version } = found;
      return {
        ...summariseVersion(found),
        key: harness.key,
        document: version.document,
        digest: digestOf(version),
      };
    }),

    handle(exportHarness, async ({ format, ...query }, { caller }) => {
      const found = await find(caller.org, query);
      return {
        ...referTo(found),
        document: exportVersion(found.version, format),
        mermaid: renderMermaid(found.version.document),
        digest: digestOf(found.version),
      };
    }),

    handle(diffVersions, async ({ from_version_id, to_version_id }, { caller }) => {
      const from = await find(caller.org, { version_id: from_version_id });
      const to = await find(caller.org, { version_id: to_version_id });
      const changes = diffDocuments(from.version.document, to.version.document);
      return { changed: changes.length > 0, changes, diff: formatChanges(changes) };
    }),

    handle(checkHarness, async ({ version_id, document }, { caller }) => {
      if ((version_id === undefined) === (document === undefined)) {
        throw new Refusal(
          'input.invalid',
          'Exactly one of version_id and document is needed.',
          'Give version_id to check a stored version, or document to check a text.',
        );
      }
      const stored =
        document === undefined ? (await find(caller.org, { version_id })).version.document : undefined;
      const reading = stored ? { ...validateHarness(stored), document: stored } : readHarness(document ?? '');
      const { valid, errors, warnings } = reading;
      return {
        valid,
        errors,
        warnings: [...warnings, ...(await treeWarnings(harnesses, caller, reading.document))],
      };
    }),
  ];
}
