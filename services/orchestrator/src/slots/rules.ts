import type { Concurrency, SlotsEvent } from '@synod/contracts';
import { streamKeyOf } from '@synod/eventing';
import { requestEffect } from '../effects/state.ts';
import { entryOf, type Slots, type Turn } from './state.ts';

export const REPLACE_RUN = 'replace_run';

/** A key spans the versions of its harness. Each team that starts a shared harness has keys of its own. */
export function slotsKeyOf(harnessId: string, concurrencyKey: string, team?: string): string {
  return streamKeyOf(harnessId, concurrencyKey, ...(team ? [team] : []));
}

export function admit(slots: Slots, run_id: string, limit: number): SlotsEvent[] {
  return oldest(slots, limit).length < limit ? [{ type: 'RunAdmitted', run_id }] : [];
}

/** The oldest runs that count as live. The stream hears of a run's end a moment late. */
export function oldest({ holding, waiting, admitted }: Slots, count: number): Turn[] {
  const found: Turn[] = [];
  for (const place of [holding, waiting]) {
    for (const { run_id, turn, isReplaced } of place.values()) {
      if (found.length >= count) return found;
      if (!isReplaced) found.push({ run_id, turn });
    }
  }
  for (const run_id of admitted) if (found.push({ run_id, turn: 0 }) >= count) break;
  return found.slice(0, count);
}

export interface Request extends Turn {
  limit: number;
  when_full: Exclude<Concurrency['when_full'], 'join'>;
  ancestors: string[];
}

export type Standing = 'holding' | 'waiting' | 'full' | 'deadlock';

/** A request may come twice, and after the run has left. Its grant then finds that the run does not want it. */
export function ask(slots: Slots, request: Request): SlotsEvent[] {
  const { run_id, turn, limit, ancestors, when_full } = request;
  if ((entryOf(slots, run_id)?.turn ?? 0) >= turn || obstacleTo(slots, request)) return [];
  const queued: SlotsEvent = { type: 'RunQueued', run_id, turn, limit, ancestors };
  return when_full === 'replace' ? [...replaceOldest(slots, request), queued] : [queued];
}

/** Where a run stands once it has asked. */
export function standingOf(slots: Slots, request: Request): Standing {
  if (slots.holding.get(request.run_id)?.turn === request.turn) return 'holding';
  return slots.waiting.has(request.run_id) ? 'waiting' : (obstacleTo(slots, request) ?? 'waiting');
}

function obstacleTo(slots: Slots, { run_id, limit, when_full, ancestors }: Request): Standing | undefined {
  const holders = [...slots.holding.keys()].filter((holder) => holder !== run_id);
  if (holders.length + slots.waiting.size < limit) return undefined;
  if (when_full === 'refuse') return 'full';
  if (holders.length < limit || !ancestors.some((ancestor) => slots.holding.has(ancestor))) return undefined;
  // A slot comes free as long as enough holders have no descendant in the queue to wait for.
  const stuck = new Set([ancestors, ...[...slots.waiting.values()].map((entry) => entry.ancestors)].flat());
  return holders.filter((holder) => stuck.has(holder)).length >= limit ? 'deadlock' : undefined;
}

/** Never an ancestor, as cancelling that would cancel the newcomer too. */
function replaceOldest(slots: Slots, { run_id: by, limit, ancestors }: Request): SlotsEvent[] {
  const staying = [...slots.holding.values(), ...slots.waiting.values()].filter(
    ({ isReplaced }) => !isReplaced,
  );
  const first = staying.find(({ run_id }) => !ancestors.includes(run_id));
  if (!first || staying.length < limit) return [];
  const { run_id, turn, ticket } = first;
  return [
    { type: 'RunReplaced', run_id },
    requestEffect(`${REPLACE_RUN}_${ticket}`, REPLACE_RUN, { args: { run_id, turn, by } }),
  ];
}

/** Frees a slot or a place in the queue once, however often it is asked, and never that of a later turn. */
export function leave(slots: Slots, { run_id, turn }: Turn): SlotsEvent[] {
  const entry = entryOf(slots, run_id);
  const isThere = entry ? entry.turn <= turn : slots.admitted.has(run_id);
  return isThere ? [{ type: 'RunLeft', run_id }] : [];
}
