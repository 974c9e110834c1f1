import {
  type Caller,
  type HarnessEvent,
  hasRole,
  type Input,
  type publishVersion,
  Refusal,
  type retireVersion,
} from '@synod/contracts';
import {
  canonicalForm,
  exportVersion,
  type HarnessDocument,
  validateDraft,
  validateHarness,
  type Written,
} from '@synod/harness';
import { harnessIdOf, versionIdOf } from '../address.ts';
import { acceptDraft, harnessInvalid } from './acceptance.ts';
import { type Found, findHarness, findVersion, liveNumber, liveVersion, refuseIfArchived } from './lookup.ts';
import { protecting, refuseIfProtected, refuseIfUnread } from './protection.ts';
import type { Definition, HarnessState, Version } from './state.ts';
import { checkBuilderOf, moving } from './teams.ts';

type Identity = { key: string; name?: string; description?: string | null; team?: string };

function created(
  { streamKey }: HarnessState,
  { key, name = key, description = null, team }: Identity,
): HarnessEvent {
  return { type: 'HarnessCreated', harness_id: harnessIdOf(streamKey), key, name, description, team };
}

function nextVersion({ streamKey, harness }: HarnessState): Pick<Version, 'version' | 'version_id'> {
  const version = (harness?.versions.length ?? 0) + 1;
  return { version_id: versionIdOf(streamKey, version), version };
}

/** A harness takes the name and description of the version that it publishes, where that has them. */
function described(harness: Definition | undefined, document: HarnessDocument): HarnessEvent[] {
  if (!harness) return [];
  const { name = harness.name, description = harness.description } = document;
  const isSame = name === harness.name && description === harness.description;
  return isSame ? [] : [{ type: 'HarnessDescribed', name, description }];
}

function emptyDocument({ key, name, description = null, team }: Identity): HarnessDocument {
  return acceptDraft(validateDraft({ key, name: name ?? null, description, team: team ?? null }));
}

export function decideCreate(state: HarnessState, identity: Identity): HarnessEvent[] {
  const document = emptyDocument(identity);
  if (!state.harness) return [created(state, document)];
  throw new Refusal(
    'state.conflict',
    `A harness with the key "${document.key}" already exists.`,
    'Choose another key, or change that harness with harness.create_version.',
    { harness_id: state.harness.harness_id },
  );
}

export function decideCreateVersion(
  state: HarnessState,
  { harness_id, from_version_id }: { harness_id: string; from_version_id?: string },
): HarnessEvent[] {
  const harness = findHarness(state, harness_id);
  refuseIfArchived(harness);
  const draft = { type: 'VersionCreated', ...nextVersion(state) } as const;
  if (from_version_id === undefined) return [{ ...draft, document: emptyDocument(harness) }];
  const { version: from } = findVersion(state, from_version_id);
  // A copy of a stale draft is as stale as that.
  const base_version = from.published ? liveNumber(harness) : from.base_version;
  return [{ ...draft, document: from.document, source: from.source && exportVersion(from), base_version }];
}

function refuseIfStale(harness: Definition | undefined, base_version: number | undefined): void {
  const live = liveNumber(harness);
  if (base_version === undefined || base_version === live) return;
  const now = harness && liveVersion(harness);
  const began = base_version === 0 ? 'when no version was live' : `from version ${base_version}`;
  throw new Refusal(
    'state.conflict',
    now
      ? `This edit began ${began}, but version ${live} by ${now.published?.by} is live now.`
      : `This edit began ${began}, but no version is live now.`,
    `Nothing was changed. See what differs with harness.diff, take in what should stay, and send base_version: ${live}.`,
    {
      reason: 'stale_base',
      base_version,
      published_version: live || null,
      published_version_id: now?.version_id ?? null,
    },
  );
}

function refusePublishing(harness: Definition, caller: Caller): void {
  const hint = 'Save a draft instead, with harness.apply and publish: false, and ask a person to publish it.';
  refuseIfProtected(harness, caller, 'publish it', hint);
}

function publishing(
  harness: Definition | undefined,
  { version_id, version, document }: Pick<Version, 'version_id' | 'version' | 'document'>,
  caller: Caller,
): HarnessEvent[] {
  return [
    {
      type: 'VersionPublished',
      version_id,
      version,
      by_approver: hasRole(caller, 'approver', document.team),
    },
    ...moving(harness, document, caller),
    ...described(harness, document),
    ...protecting(harness, document, caller),
  ];
}

/**
 * Publishing again changes nothing. But an agent may have got to a person's draft first, so the person is not told
 * that their gate stands unless it does.
 */
function publishingAgain(
  { harness, version }: Found,
  digest: string | undefined,
  caller: Caller,
): HarnessEvent[] {
  if (!harness.protection || digest !== undefined) refuseIfUnread({ harness, version }, caller, digest);
  const events = protecting(harness, version.document, caller);
  if (!version.retired && (events.length === 0 || version === liveVersion(harness))) return events;
  throw new Refusal(
    'state.conflict',
    `Version ${version.version} of "${harness.key}" was published before, and has been ${version.retired ? 'retired' : 'replaced'}.`,
    'Copy it with harness.create_version, and publish the copy.',
  );
}

export function decidePublish(
  state: HarnessState,
  { version_id, base_version, digest }: Input<typeof publishVersion>,
  caller: Caller,
): HarnessEvent[] {
  const found = findVersion(state, version_id);
  const { harness, version } = found;
  if (version.published) return publishingAgain(found, digest, caller);
  refuseIfArchived(harness);
  refusePublishing(harness, caller);
  refuseIfStale(harness, base_version ?? version.base_version);
  refuseIfUnread(found, caller, digest);
  const { valid, errors } = validateHarness(version.document);
  if (!valid) throw harnessInvalid(errors);
  return publishing(harness, version, caller);
}

/** A document that is fit for a draft, and valid if it is to be published. */
export interface Application extends Pick<Written, 'document' | 'source'> {
  publish: boolean;
  base_version?: number;
}

/** Whatever `harness.export` gave counts as the version's own text, in either format. */
function hasText(version: Version, source: string): boolean {
  const formats = ['yaml', 'json'] as const;
  return formats.some((format) => exportVersion(version, format).trimEnd() === source.trimEnd());
}

/**
 * The version that already says the same: the live one, or else a draft. An older published version does not
 * count, so that applying its document again goes back to it.
 */
export function versionHolding(
  { harness }: HarnessState,
  { document, source, base_version }: Application,
): Version | undefined {
  if (!harness) return undefined;
  const wanted = canonicalForm(document);
  const drafts = harness.versions.filter(
    (one) => !one.published && (base_version ?? one.base_version) === one.base_version,
  );
  return [...drafts, liveVersion(harness)].findLast(
    (one) => one && canonicalForm(one.document) === wanted && (source === undefined || hasText(one, source)),
  );
}

export function decideApply(state: HarnessState, application: Application, caller: Caller): HarnessEvent[] {
  const { harness } = state;
  const { document, source, publish, base_version } = application;
  checkBuilderOf(document.team, caller);
  if (harness) refuseIfArchived(harness);
  const holder = versionHolding(state, application);
  // It undoes nothing whatever its base, so a call whose answer was lost can be repeated.
  if (holder?.published && (!publish || harness?.team === document.team))
    return publish ? protecting(harness, document, caller) : [];
  if (harness && publish) refusePublishing(harness, caller);
  // A retirement has made a version live that names another team.
  if (holder?.published) return moving(harness, document, caller);
  refuseIfStale(harness, base_version ?? (publish ? holder?.base_version : undefined));

  const { version_id, version } = holder ?? nextVersion(state);
  const events = harness ? [] : [created(state, document)];
  if (!holder) events.push({ type: 'VersionCreated', version_id, version, document, source });
  return publish ? [...events, ...publishing(harness, { version_id, version, document }, caller)] : events;
}

const ASK_A_PUBLISHER = 'Ask a person who may publish it.';

export function decideRetire(
  state: HarnessState,
  { version_id, base_version }: Input<typeof retireVersion>,
  caller: Caller,
): HarnessEvent[] {
  const { harness, version } = findVersion(state, version_id);
  refuseIfProtected(harness, caller, 'retire a version', ASK_A_PUBLISHER);
  if (version.retired) return [];
  refuseIfArchived(harness);
  if (!version.published) {
    throw new Refusal(
      'version.not_published',
      `Version ${version.version} is a draft, which nobody can start.`,
      'Only a published version can be retired.',
    );
  }
  refuseIfStale(harness, base_version);
  const next = liveVersion({
    ...harness,
    startable: harness.startable.filter((one) => one !== version.version),
  });
  const live = next ? { version_id: next.version_id, version: next.version } : null;
  return [
    { type: 'VersionRetired', version_id, version: version.version, live },
    ...(next ? described(harness, next.document) : []),
  ];
}

export function decideArchive(state: HarnessState, harnessId: string, caller: Caller): HarnessEvent[] {
  const harness = findHarness(state, harnessId);
  refuseIfProtected(harness, caller, 'archive it', ASK_A_PUBLISHER);
  return harness.archived ? [] : [{ type: 'HarnessArchived' }];
}

export function decideRestore(state: HarnessState, harnessId: string, caller: Caller): HarnessEvent[] {
  const harness = findHarness(state, harnessId);
  refuseIfProtected(harness, caller, 'restore it', ASK_A_PUBLISHER);
  return harness.archived ? [{ type: 'HarnessRestored' }] : [];
}
