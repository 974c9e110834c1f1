import type { RunEvent } from '@synod/contracts';
import type { Effect } from '../effects/state.ts';
import { ASK_FOR_SLOT, takeSlot } from '../runs/concurrency.ts';
import { applyDueDeadlines } from '../runs/engine/deadlines.ts';
import { approvalOf, itemOf } from '../runs/lookup.ts';
import { APPLY_PLAN } from '../runs/nodes/flow-nodes.ts';
import { POLL } from '../runs/nodes/watch.ts';
import type { Step } from '../runs/state.ts';
import { CALL } from '../runs/steps/calls.ts';
import { ownerOf } from '../runs/steps/effects.ts';
import { DELIVER_ORDERS } from '../runs/tree/orders.ts';
import { REPORT } from '../runs/tree/reports.ts';
import { deliverOrders, reportToParent } from './children.ts';
import { decideOn, signal } from './people.ts';
import type { PlayedRun } from './stage.ts';
import { type Reply, replyToCall, replyToPlan, replyToWatch } from './systems.ts';
import { work } from './workers.ts';

/** Plans what the rest of Synod, its agents and its people would do about an event. */
export function respond(played: PlayedRun, event: RunEvent): void {
  const { run, stage } = played;
  const deadline = (atMs: number | null | undefined): void => {
    if (typeof atMs !== 'number') return;
    stage.at(atMs, () => {
      const liveness = { judgedAtMs: stage.nowMs, expiries: new Map<string, number>() };
      played.commit(applyDueDeadlines(run, liveness, stage.nowMs));
    });
  };
  switch (event.type) {
    case 'WorkItemOpened':
    case 'WorkItemRequeued': {
      const item = itemOf(run, event.work_item_id);
      stage.at(item.available_at_ms ?? 0, () => work(played, item));
      break;
    }
    case 'ApprovalRequested':
    case 'ApprovalEscalated': {
      const approval = approvalOf(run, event.approval_id);
      deadline(approval.expires_at_ms);
      stage.next(() => decideOn(played, approval));
      break;
    }
    case 'WaitStarted':
      stage.next(() => signal(played, event));
      break;
    case 'EffectRequested': {
      const effect = run.effects.get(event.effect_id);
      if (effect) stage.at(effect.due_at_ms, () => carryOut(played, effect));
      break;
    }
    case 'LeaseGranted':
      deadline(event.timeout_at_ms);
      break;
    case 'RoundOpened':
      deadline(event.deadline_at_ms);
      break;
    case 'RunStatusChanged':
    case 'RunClockChanged':
      deadline(event.budget_ends_at_ms);
      break;
    default:
  }
}

function carryOut(played: PlayedRun, effect: Effect): void {
  const { run, stage } = played;
  const isWanted = (): boolean => run.effects.get(effect.id) === effect;
  const reply = isWanted() ? replyTo(played, effect) : undefined;
  if (!reply) return;
  const settle = (): void => {
    if (!isWanted()) return;
    played.commit([{ type: 'EffectSettled', effect_id: effect.id, outcome: 'done' }, ...reply.events()]);
    if (effect.kind === REPORT) reportToParent(played);
  };
  stage.after(reply.after_sec, settle);
}

function replyTo(played: PlayedRun, effect: Effect): Reply | undefined {
  const { run } = played;
  const step = ownerOf(run, effect) as Step;
  switch (effect.kind) {
    case CALL:
      return replyToCall(played, step);
    case POLL:
      return replyToWatch(played, step);
    case APPLY_PLAN:
      return replyToPlan(played, step);
    case DELIVER_ORDERS:
      return { events: () => deliverOrders(played) };
    case ASK_FOR_SLOT:
      return { events: () => takeSlot(run, run.slot.turn) };
    default:
      // A timer only wakes its run, and the rest tidy up elsewhere.
      return { events: () => [] };
  }
}
