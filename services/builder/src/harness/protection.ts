import {
  type Caller,
  type HarnessEvent,
  hasRole,
  isAmong,
  type Protection,
  type PublishedVersion,
  Refusal,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { canonicalForm, type HarnessDocument } from '@synod/harness';
import { noSuchVersion, type VersionQuery } from '../address.ts';
import { isGated } from './gates.ts';
import { type Found, findHarness, findVersion, liveVersion, refuseIfArchived } from './lookup.ts';
import type { Definition, HarnessState, Version } from './state.ts';

type Person = Omit<Caller, 'org'>;

const ANYONE = '*';

/** Null for a harness that any builder may publish. */
export function protectionOf(harness: Definition | undefined): Protection | null {
  const protection = harness?.protection ?? null;
  return protection?.publishers?.includes(ANYONE) ? null : protection;
}

/** Whether the harness's protection trusts this person, or would if a gate brought it about. */
export function isPublisher(harness: Definition, person: Person): boolean {
  const named = protectionOf(harness)?.publishers;
  return (
    hasRole(person, 'builder', harness.team) &&
    (named ? isAmong(named, person) : hasRole(person, 'approver', harness.team))
  );
}

export function mayPublish(harness: Definition, person: Person): boolean {
  return protectionOf(harness) ? isPublisher(harness, person) : hasRole(person, 'builder', harness.team);
}

/** `deed` completes "may …". */
export function refuseIfProtected(harness: Definition, person: Person, deed: string, hint: string): void {
  const protection = protectionOf(harness);
  if (!protection || isPublisher(harness, person)) return;
  const who = protection.publishers
    ? 'a builder among its publishers'
    : 'a builder who also has the role approver';
  throw new Refusal(
    'auth.forbidden',
    `The harness "${harness.key}" is protected: only ${who} may ${deed}.`,
    hint,
    { reason: 'protected', ...protection },
  );
}

/** An approver who publishes a gate protects its harness, unless an admin has said otherwise. */
export function protecting(
  harness: Definition | undefined,
  document: HarnessDocument,
  person: Person,
): HarnessEvent[] {
  const protects = !harness?.protection && hasRole(person, 'approver', document.team) && isGated(document);
  return protects ? [{ type: 'HarnessProtected', publishers: null }] : [];
}

export function decideProtect(
  state: HarnessState,
  { harness_id, publishers }: { harness_id: string; publishers?: string[] },
): HarnessEvent[] {
  const wanted = { publishers: publishers ? [...new Set(publishers)] : null };
  const isSame = JSON.stringify(findHarness(state, harness_id).protection) === JSON.stringify(wanted);
  return isSame ? [] : [{ type: 'HarnessProtected', ...wanted }];
}

export function digestOf({ document }: Version): string {
  return sha256(canonicalForm(document));
}

/**
 * Any builder can edit any draft, also a moment before a person publishes it. Where that could get round a gate,
 * the person must show that they have read the draft as it is now.
 */
export function refuseIfUnread(
  { harness, version }: Found,
  person: Person,
  digest: string | undefined,
): void {
  const { outsideEdit, document } = version;
  const hint = 'Read it with harness.get_version, and publish it with the digest that comes with it.';
  if (digest !== undefined) {
    if (digest === digestOf(version)) return;
    const message = `Draft ${version.version} has been edited since you read it.`;
    throw new Refusal('state.conflict', message, hint, { reason: 'draft_edited' });
  }
  if (!outsideEdit || !isPublisher(harness, person)) return;
  const isAtStake = harness.protection ? protectionOf(harness) : outsideEdit.wasGated || isGated(document);
  if (!isAtStake) return;
  throw new Refusal(
    'state.conflict',
    `Draft ${version.version} has been edited by ${outsideEdit.by}, and may not be what you read.`,
    hint,
    { reason: 'draft_edited', edited_by: outsideEdit.by },
  );
}

function askedFor(state: HarnessState, { harness_id = '', version_id, version }: VersionQuery): Found {
  if (version_id !== undefined) return findVersion(state, version_id);
  const harness = findHarness(state, harness_id);
  const found = version === undefined ? liveVersion(harness) : harness.versions[version - 1];
  if (found) return { harness, version: found };
  if (version !== undefined) throw noSuchVersion(`${harness.key}@${version}`);
  refuseIfArchived(harness);
  throw new Refusal(
    'version.not_published',
    `The harness "${harness.key}" has no published version.`,
    'Call harness.publish first.',
  );
}

/** The one rule of who may start which version, for a run and for each of its children. */
export function startableVersion(
  state: HarnessState,
  query: VersionQuery,
  starter: Person,
): PublishedVersion {
  const { harness, version } = askedFor(state, query);
  const live = 'Name only the harness, to start its live version.';
  refuseIfArchived(harness);
  if (!version.published)
    throw new Refusal(
      'version.not_published',
      `Version ${version.version} is a draft.`,
      'Call harness.publish first.',
    );
  if (version.retired)
    throw new Refusal(
      'version.not_published',
      `Version ${version.version} of "${harness.key}" is retired.`,
      live,
    );
  if (version !== liveVersion(harness))
    refuseIfProtected(harness, starter, 'start a version that is not live', live);
  return {
    harness_id: harness.harness_id,
    harness_key: harness.key,
    version_id: version.version_id,
    version: version.version,
    ...(version.by_approver && { by_approver: true }),
    document: version.document,
  };
}
