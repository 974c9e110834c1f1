import {
  type Call,
  checkHarness,
  diffVersions,
  exportHarness,
  getHarness,
  getVersion,
  Refusal,
  reachOf,
  reachWith,
  resolveVersion,
  startRun,
  teamFor,
} from '@synod/contracts';
import { handle, handleMethod, type Route } from '@synod/eventing';
import {
  diffDocuments,
  exportVersion,
  formatChanges,
  readHarness,
  renderMermaid,
  validateHarness,
  worstCaseOf,
} from '@synod/harness';
import { streamOfHarness, streamOfQuery, type VersionQuery } from '../address.ts';
import { type Found, findHarness, queryVersion } from '../harness/lookup.ts';
import { digestOf, startableVersion } from '../harness/protection.ts';
import { READERS } from '../harness/teams.ts';
import { referTo, summariseVersion, viewHarness } from '../harness/views.ts';
import type { Harnesses } from '../harnesses.ts';
import { treeWarnings, withTree } from '../tree.ts';

export function readRoutes(harnesses: Harnesses): Route[] {
  async function find(call: Call, query: VersionQuery): Promise<Found> {
    return queryVersion(await harnesses.read(reachOf(call), streamOfQuery(call.caller.org, query)), query);
  }

  return [
    handleMethod(resolveVersion, async ({ org, starter, team: named, ...query }) => {
      const start = { caller: { ...starter, org }, operation: startRun.name };
      const key = streamOfQuery(org, query);
      const { state, version } = await harnesses.readVersioned(reachWith(start.caller, READERS), key);
      const owner = state.harness?.team;
      // A run holds a copy of its harness, so reading the harness is not enough to start it for another team.
      if (owner !== undefined) teamFor(start, owner);
      const root = startableVersion(state, query, starter);
      const team = teamFor(start, named ?? owner);
      const whole = await withTree(harnesses, start.caller, root, [team, owner]);
      return { ...whole, team, rests_on: whole.tree ? undefined : { key, version } };
    }),

    handle(getHarness, async ({ harness_id }, call) => {
      const state = await harnesses.read(reachOf(call), streamOfHarness(call.caller.org, harness_id));
      return viewHarness(findHarness(state, harness_id), call.caller);
    }),

    handle(getVersion, async (query, call) => {
      const found = await find(call, query);
      const { harness, version } = found;
      return {
        ...summariseVersion(found),
        key: harness.key,
        document: version.document,
        digest: digestOf(version),
      };
    }),

    handle(exportHarness, async ({ format, ...query }, call) => {
      const found = await find(call, query);
      return {
        ...referTo(found),
        document: exportVersion(found.version, format),
        mermaid: renderMermaid(found.version.document),
        digest: digestOf(found.version),
      };
    }),

    handle(diffVersions, async ({ from_version_id, to_version_id }, call) => {
      const from = await find(call, { version_id: from_version_id });
      const to = await find(call, { version_id: to_version_id });
      const changes = diffDocuments(from.version.document, to.version.document);
      return { changed: changes.length > 0, changes, diff: formatChanges(changes) };
    }),

    handle(checkHarness, async ({ version_id, document }, call) => {
      if ((version_id === undefined) === (document === undefined)) {
        throw new Refusal(
          'input.invalid',
          'Exactly one of version_id and document is needed.',
          'Give version_id to check a stored version, or document to check a text.',
        );
      }
      const stored = document === undefined ? (await find(call, { version_id })).version.document : undefined;
      const reading = stored ? { ...validateHarness(stored), document: stored } : readHarness(document ?? '');
      const { valid, errors, warnings } = reading;
      return {
        valid,
        errors,
        warnings: [...warnings, ...(await treeWarnings(harnesses, call.caller, reading.document))],
        worst_case: valid && reading.document ? worstCaseOf(reading.document) : undefined,
      };
    }),
  ];
}
