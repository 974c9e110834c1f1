import type { RunEvent } from '@synod/contracts';
import type { EffectHost } from '../../effects/driver.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { ASK_FOR_SLOT, RETURN_SLOT } from '../concurrency.ts';
import type { RunStream } from '../engine/aggregate.ts';
import { CONTINUE } from '../engine/allowance.ts';
import { APPLY_PLAN, UNDO_PLAN } from '../nodes/flow-nodes.ts';
import { POLL } from '../nodes/watch.ts';
import { CLOSE } from '../pull-request/closing.ts';
import { CALL } from '../steps/calls.ts';
import { TIMER } from '../steps/effects.ts';
import { DELIVER_ORDERS } from '../tree/orders.ts';
import { REPORT } from '../tree/reports.ts';
import { callConnector } from './calls.ts';
import { deliverOrders, sendReport } from './children.ts';
import { applyPlan, undoPlan } from './plans.ts';
import { closeOnForge, pollForge } from './pull-requests.ts';
import { askForSlot, returnSlot } from './slot-effects.ts';

/** It only makes a commit, in which the run moves on by itself. */
const wake = { settle: (): RunEvent[] => [] };

/** What each kind of a run's effects does. */
export function runEffects(
  orchestrator: Orchestrator,
  stopping: AbortSignal,
): EffectHost<RunStream, RunEvent> {
  return {
    repository: orchestrator.runs.repository,
    effectsOf: ({ run }) => run?.effects,
    kinds: {
      [TIMER]: wake,
      [CONTINUE]: wake,
      [ASK_FOR_SLOT]: askForSlot(orchestrator),
      [RETURN_SLOT]: returnSlot(orchestrator),
      [DELIVER_ORDERS]: deliverOrders(orchestrator),
      [REPORT]: sendReport(orchestrator),
      [CALL]: callConnector(orchestrator.env, stopping),
      [POLL]: pollForge(orchestrator.env, stopping),
      [CLOSE]: closeOnForge(orchestrator.env, stopping),
      [APPLY_PLAN]: applyPlan(orchestrator),
      [UNDO_PLAN]: undoPlan(orchestrator),
    },
  };
}
