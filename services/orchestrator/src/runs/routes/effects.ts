import type { RunEvent } from '@synod/contracts';
import type { EffectHost } from '../../effects/driver.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunStream } from '../engine/aggregate.ts';

/** What each kind of a run's effects does. */
export function runEffects({ runs }: Orchestrator): EffectHost<RunStream, RunEvent> {
  return { repository: runs.repository, effectsOf: ({ run }) => run?.effects, kinds: {} };
}
