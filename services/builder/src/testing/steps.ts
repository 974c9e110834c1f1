import type { HarnessEvent, PublishedVersion } from '@synod/contracts';
import { type Change, decideChange } from '../harness/drafts.ts';
import {
  type Application,
  decideApply,
  decideArchive,
  decideCreateVersion,
  decidePublish,
  decideRestore,
  decideRetire,
} from '../harness/lifecycle.ts';
import { decideProtect, startableVersion } from '../harness/protection.ts';
import type { HarnessState } from '../harness/state.ts';
import { agent, sample, versionId } from './scenario.ts';

type Step = (state: HarnessState) => HarnessEvent[];

/** What one caller can do to the harness `sample`, as steps of a scenario. */
export function stepsOf(caller = agent) {
  const harness_id = 'sample';
  const apply =
    (document = sample, rest: Partial<Application> = {}): Step =>
    (state) =>
      decideApply(state, { document, publish: true, ...rest }, caller);
  return {
    apply,
    applyDraft: (document = sample, rest: Partial<Application> = {}) =>
      apply(document, { ...rest, publish: false }),
    open:
      (from?: number): Step =>
      (state) =>
        decideCreateVersion(state, { harness_id, from_version_id: from ? versionId(from) : undefined }),
    change:
      (what: Change, version = 1): Step =>
      (state) =>
        decideChange(state, versionId(version), what, caller),
    publish:
      (version: number, rest = {}): Step =>
      (state) =>
        decidePublish(state, { version_id: versionId(version), ...rest }, caller),
    retire:
      (version: number, rest = {}): Step =>
      (state) =>
        decideRetire(state, { version_id: versionId(version), ...rest }, caller),
    protect:
      (publishers?: string[]): Step =>
      (state) =>
        decideProtect(state, { harness_id, publishers }),
    archive: ((state) => decideArchive(state, harness_id, caller)) as Step,
    restore: ((state) => decideRestore(state, harness_id, caller)) as Step,
    start:
      (query = {}) =>
      (state: HarnessState): PublishedVersion =>
        startableVersion(state, { harness_id, ...query }, caller),
  };
}
