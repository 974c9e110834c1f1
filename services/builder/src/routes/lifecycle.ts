import {
  applyHarness,
  archiveHarness,
  type Call,
  createHarness,
  createVersion,
  hasRole,
  type Input,
  isRefusal,
  type Output,
  protectHarness,
  publishVersion,
  reachOf,
  restoreHarness,
  retireVersion,
  teamFor,
} from '@synod/contracts';
import { handle, type Route, streamKeyOf } from '@synod/eventing';
import { exportVersion, readHarness, sourceOf, validateHarness } from '@synod/harness';
import { streamOfHarness, streamOfVersion } from '../address.ts';
import { acceptDraft, harnessInvalid } from '../harness/acceptance.ts';
import {
  decideApply,
  decideArchive,
  decideCreate,
  decideCreateVersion,
  decidePublish,
  decideRestore,
  decideRetire,
  versionHolding,
} from '../harness/lifecycle.ts';
import { findHarness, findVersion, liveNumber } from '../harness/lookup.ts';
import { decideProtect } from '../harness/protection.ts';
import type { Version } from '../harness/state.ts';
import { READERS } from '../harness/teams.ts';
import { referTo, summariseHarness, viewHarness } from '../harness/views.ts';
import type { Harnesses } from '../harnesses.ts';
import { treeWarnings } from '../tree.ts';

/** Short enough to take a suffix and still be a key. */
function keyFrom(name: string): string {
  const plain = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .match(/[a-z0-9]+/g)
      ?.join('-')
      .slice(0, 48) ?? 'harness'
  );
}

async function create(
  harnesses: Harnesses,
  input: Input<typeof createHarness>,
  call: Call,
): Promise<Output<typeof createHarness>> {
  const team =
    input.team === undefined && hasRole(call.caller, 'builder') ? undefined : teamFor(call, input.team);
  const createAs = (key: string): Promise<Output<typeof createHarness>> =>
    harnesses.execute(call, input, {
      key: streamKeyOf(call.caller.org, key),
      decide: (state) => decideCreate(state, { ...input, key, team }),
      answer: (state) => ({ harness_id: findHarness(state, key).harness_id, key }),
    });
  try {
    return await createAs(input.key ?? keyFrom(input.name));
  } catch (error) {
    // Names need not be unique, so a key that the caller did not choose gives way.
    if (input.key !== undefined || !isRefusal(error, 'state.conflict', 'auth.forbidden')) throw error;
    return createAs(`${keyFrom(input.name)}-${call.key.slice(-8)}`);
  }
}

async function apply(
  harnesses: Harnesses,
  input: Input<typeof applyHarness>,
  call: Call,
): Promise<Output<typeof applyHarness>> {
  const reading = readHarness(input.document);
  const { valid, errors } = reading;
  if (input.publish && !valid) throw harnessInvalid(errors);
  const document = acceptDraft(reading);
  const warnings = [...reading.warnings, ...(await treeWarnings(harnesses, call.caller, document))];
  const application = { ...input, document, source: sourceOf(input.document) };
  return harnesses.execute(call, input, {
    key: streamKeyOf(call.caller.org, document.key),
    decide: (state) => decideApply(state, application, call.caller),
    answer(state, events) {
      const harness = findHarness(state, document.key);
      const version = versionHolding(state, application) as Version;
      return {
        ...referTo({ harness, version }),
        key: harness.key,
        changed: events.some(({ type }) => type !== 'HarnessProtected'),
        errors,
        warnings,
      };
    },
  });
}

export function lifecycleRoutes(harnesses: Harnesses): Route[] {
  const shelve = (op: typeof archiveHarness, decide: typeof decideArchive): Route =>
    handle(op, (input, call) =>
      harnesses.execute(call, input, {
        key: streamOfHarness(call.caller.org, input.harness_id),
        decide: (state) => decide(state, input.harness_id, call.caller),
        answer: (state) => summariseHarness(findHarness(state, input.harness_id)),
      }),
    );

  return [
    handle(createHarness, (input, call) => create(harnesses, input, call)),
    handle(applyHarness, (input, call) => apply(harnesses, input, call)),
    handle(createVersion, (input, call) =>
      harnesses.execute(call, input, {
        key: streamOfHarness(call.caller.org, input.harness_id),
        decide: (state) => decideCreateVersion(state, input),
        answer(state) {
          const harness = findHarness(state, input.harness_id);
          return referTo({ harness, version: harness.versions.at(-1) as Version });
        },
      }),
    ),
    handle(publishVersion, async (input, call) => {
      const key = streamOfVersion(input.version_id);
      const { version } = findVersion(await harnesses.read(reachOf(call, READERS), key), input.version_id);
      const inTree = await treeWarnings(harnesses, call.caller, version.document);
      return harnesses.execute(call, input, {
        key,
        decide: (state) => decidePublish(state, input, call.caller),
        answer(state) {
          const found = findVersion(state, input.version_id);
          const { source, document } = found.version;
          // A warning gets its line from the text, as edits have left it.
          const { warnings } = source ? readHarness(exportVersion(found.version)) : validateHarness(document);
          return { ...referTo(found), warnings: [...warnings, ...inTree] };
        },
      });
    }),
    handle(retireVersion, (input, call) =>
      harnesses.execute(call, input, {
        key: streamOfVersion(input.version_id),
        decide: (state) => decideRetire(state, input, call.caller),
        answer: (state) => ({
          ...referTo(findVersion(state, input.version_id)),
          published_version: liveNumber(state.harness) || null,
        }),
      }),
    ),
    handle(protectHarness, (input, call) =>
      harnesses.execute(call, input, {
        key: streamOfHarness(call.caller.org, input.harness_id),
        decide: (state) => decideProtect(state, input),
        answer: (state) => viewHarness(findHarness(state, input.harness_id), call.caller),
      }),
    ),
    shelve(archiveHarness, decideArchive),
    shelve(restoreHarness, decideRestore),
  ];
}
