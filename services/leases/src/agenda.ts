import {
  type AvailableItem,
  type Belonging,
  belongingOf,
  type EffectEvent,
  ERASURE_EFFECT,
  hasEnded,
  lineageOf,
  numberOf,
  type Requirements,
  type RunEvent,
  runIdOf,
  runStream,
} from '@synod/contracts';
import type { EventOrigin, Fold, StreamRef, Tombstone } from '@synod/eventing';
import { interned } from './interned.ts';
import { placeOf } from './place.ts';

/** What an offer asks of a claimer, and what a claimer may ask of it. */
export interface Needs extends Requirements, Belonging {
  /** It takes no place under its team's cap, and is handed out whatever the team has spent. */
  is_exempt?: boolean;
}

/** A work item or a job that is open to claimers. One that opens again is a new offer. */
export interface Offer {
  org: string;
  id: string;
  /** The id of the run, task or session that decides on it. A job is its own. */
  stream_id: string;
  /** Whose turn it is claimed in: its root run, or else the job itself. All its offers have one priority. */
  root_id: string;
  /** How a work item is listed. */
  item?: AvailableItem;
  needs: Needs;
  /** Sorts by priority, then oldest first. */
  place: string;
  /** From when it could be claimed. */
  since_ms: number;
}

/** What the lease manager must do about one work item, approval, step or effect, or about the run itself. */
export interface AgendaEntry {
  /** Kept while the item is leased, as it may come back. */
  offer?: Offer;
  /** Set while the item is open: the time from which it may be claimed. */
  open_from_ms?: number;
  /** When the orchestrator must be asked to look at it. */
  due_at_ms?: number;
  /** Set while it is leased. The lease runs out within this long, whatever is done to the wall clock. */
  lease_ms?: number;
  effect_id?: string;
}

/** All that the lease manager knows of a run or a job. */
export interface Agenda {
  stream: StreamRef;
  /** The id of the run, task or session. */
  stream_id: string;
  root_id: string;
  belonging: Belonging;
  priority: number;
  ended: boolean;
  entries: Map<string, AgendaEntry>;
  /** The ids whose entries have changed or gone since they were last acted on, if there are any. */
  changed?: Set<string>;
}

export function emptyAgenda(stream: StreamRef, stream_id: string): Agenda {
  return {
    stream,
    stream_id,
    root_id: stream_id,
    belonging: {},
    priority: 0,
    ended: false,
    entries: new Map(),
    changed: undefined,
  };
}

export function put(agenda: Agenda, id: string, entry: AgendaEntry | undefined): Agenda {
  if (entry) agenda.entries.set(id, entry);
  else agenda.entries.delete(id);
  agenda.changed = (agenda.changed ?? new Set()).add(id);
  return agenda;
}

function setDeadline(agenda: Agenda, id: string, due_at_ms?: number | null): Agenda {
  if (typeof due_at_ms === 'number') return put(agenda, id, { due_at_ms });
  return agenda.entries.has(id) ? put(agenda, id, undefined) : agenda;
}

/** A stream that has ended may still have effects to see through. */
export function isLive({ ended, entries }: Agenda): boolean {
  return !ended || [...entries.values()].some(({ effect_id }) => effect_id !== undefined);
}

/** What an effect does is the orchestrator's business. Here it is only something that is due. */
export function noteEffect(agenda: Agenda, event: EffectEvent): Agenda {
  const { effect_id } = event;
  const id = `${agenda.stream_id}/${effect_id}`;
  switch (event.type) {
    case 'EffectRequested':
    case 'EffectFailed':
      return put(agenda, id, { effect_id, due_at_ms: event.due_at_ms });
    case 'EffectStarted':
      return agenda;
    case 'EffectSettled':
      return put(agenda, id, undefined);
  }
}

/** An erased stream has nothing on offer or due, but for its erasure until that is done. */
export function noteErasure(agenda: Agenda, { pending }: Tombstone): Agenda {
  agenda.ended = true;
  for (const id of agenda.entries.keys()) put(agenda, id, undefined);
  const id = `${agenda.stream_id}/${ERASURE_EFFECT}`;
  return pending ? put(agenda, id, { effect_id: ERASURE_EFFECT, due_at_ms: 0 }) : agenda;
}

function evolve(agenda: Agenda, event: RunEvent, { at_ms: atMs }: EventOrigin): Agenda {
  switch (event.type) {
    case 'RunCreated':
      agenda.priority = event.priority;
      agenda.root_id = lineageOf(agenda.stream_id, event).root_run_id;
      agenda.belonging = interned(belongingOf(event));
      return agenda;
    case 'RunStatusChanged':
      agenda.ended = hasEnded(event.status);
      return setDeadline(agenda, agenda.stream_id, event.budget_ends_at_ms);
    case 'RunClockChanged':
      return setDeadline(agenda, agenda.stream_id, event.budget_ends_at_ms);
    case 'WorkItemOpened': {
      const { work_item_id, node, kind, requirements } = event;
      const needs = interned({ ...requirements, ...agenda.belonging });
      const item = {
        work_item_id,
        run_id: agenda.stream_id,
        harness_key: needs.harness_key ?? '',
        node,
        role: needs.role,
        kind,
        capabilities: needs.capabilities,
      };
      const place = placeOf(agenda, numberOf(work_item_id), atMs);
      const offer = {
        org: agenda.stream.org,
        id: work_item_id,
        stream_id: agenda.stream_id,
        root_id: agenda.root_id,
        item,
        needs,
        place,
        since_ms: atMs,
      };
      return put(agenda, work_item_id, { offer, open_from_ms: 0 });
    }
    case 'LeaseGranted': {
      const due_at_ms = Math.min(event.expires_at_ms, event.timeout_at_ms ?? event.expires_at_ms);
      return put(agenda, event.work_item_id, {
        offer: agenda.entries.get(event.work_item_id)?.offer,
        due_at_ms,
        lease_ms: event.lease_sec * 1000,
      });
    }
    case 'WorkItemRequeued': {
      const before = agenda.entries.get(event.work_item_id)?.offer;
      return put(agenda, event.work_item_id, {
        offer: before && { ...before, since_ms: event.available_at_ms ?? atMs },
        open_from_ms: event.available_at_ms ?? 0,
      });
    }
    case 'WorkItemHeld':
      return put(agenda, event.work_item_id, { offer: agenda.entries.get(event.work_item_id)?.offer });
    case 'WorkItemCompleted':
    case 'WorkItemFailed':
    case 'WorkItemWithdrawn':
      return put(agenda, event.work_item_id, undefined);
    case 'ApprovalRequested':
      return setDeadline(agenda, event.approval_id, event.expires_at_ms);
    case 'ApprovalClosed':
      return setDeadline(agenda, event.approval_id);
    case 'RoundOpened':
    case 'RoundResumed':
      return setDeadline(agenda, event.step_id, event.deadline_at_ms);
    // Release 0.1.0 requested no effect with it. Once the run is looked at, its step does.
    case 'PlanConfirmed':
      return setDeadline(agenda, event.step_id, 0);
    case 'StepCompleted':
    case 'StepFailed':
    case 'StepCancelled':
      return setDeadline(agenda, event.step_id);
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      return noteEffect(agenda, event);
    case 'RunStarted':
    case 'SlotRequested':
    case 'SlotTaken':
    case 'SlotReturned':
    case 'CommitPinned':
    case 'RunCompleted':
    case 'RunFailed':
    case 'RunCancelled':
    case 'RunRetried':
    case 'StepStarted':
    case 'StepSkipped':
    case 'ElementsListed':
    case 'ChildRequested':
    case 'ChildRetried':
    case 'ChildrenTakenOver':
    case 'ChildReported':
    case 'OrdersDelivered':
    case 'ChildrenAbandoned':
    case 'ProgressChanged':
    case 'RunPaused':
    case 'RunResumed':
    case 'PauseInherited':
    case 'WaitStarted':
    case 'SignalReceived':
    case 'SignalUsed':
    case 'CallRequested':
    case 'CallTried':
    case 'PullRequestPushed':
    case 'PullRequestChanged':
    case 'WatchEnded':
    case 'WatchHindered':
    case 'PullRequestsWithdrawn':
    case 'PlanApplied':
    case 'LeaseReissued':
    case 'UsageReported':
    case 'LeaseExpired':
    case 'LeaseReleased':
    case 'AttemptFailed':
    case 'ApprovalEscalated':
    case 'ApprovalDecided':
    case 'ApprovalUsed':
    case 'ProposalSubmitted':
    case 'ProposalRevised':
    case 'ProposalWithdrawn':
    case 'ClaimAdded':
    case 'EvidenceAdded':
    case 'CritiqueSubmitted':
    case 'CritiqueAnswered':
    case 'RoundClosed':
    case 'VoteCast':
    case 'RulingRecorded':
    case 'DecisionMade':
      return agenda;
  }
}

export const agendaFold: Fold<Agenda, RunEvent> = {
  kind: runStream,
  initial: (stream) => emptyAgenda(stream, runIdOf(stream.key)),
  evolve,
  erased: noteErasure,
};
