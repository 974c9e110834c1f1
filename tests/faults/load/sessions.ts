import {
  deleteSession,
  listSessions,
  need,
  openSession,
  reportSession,
  type SessionSnapshot,
  snapshotSessions,
} from '@synod/contracts';
import { pause } from '@synod/eventing';
import type { Load } from '../trial/activity.ts';
import { spending } from '../trial/journal.ts';
import { breaking, type Violation } from '../trial/rules.ts';
import { eachOf, everyPage, unless } from '../trial/subject.ts';
import { checkBytesAreGone } from './erasures.ts';
import { FOLDER, ScriptedRunner } from './runner.ts';

const AGENT = 'talker';
const SECRET = 'A secret of a session that is deleted.';

export interface ToldSession {
  session: string;
  /** The ids of the items whose reports were acknowledged. */
  items: string[];
  isDeleted: boolean;
}

/** A session that was kept has closed, with each acknowledged item once and in order. One that was deleted is gone. */
export function checkSession(
  { session, items, isDeleted }: ToldSession,
  found: Pick<SessionSnapshot, 'state' | 'items'> | undefined,
  isListed: boolean,
): Violation[] {
  if (isDeleted)
    return breaking('erasure', [(found !== undefined || isListed) && `The deleted ${session} still shows.`]);
  if (!found) return breaking('nothing lost', [`${session} cannot be found.`]);
  const stored = found.items.map(({ id }) => id).filter((id) => items.includes(id));
  return breaking('sessions', [
    found.state !== 'CLOSED' && `${session} is still ${found.state}.`,
    // A session whose agent never started leaves the list as it closes.
    !isListed && items.length > 0 && `${session} is not listed.`,
    stored.join() !== [...new Set(items)].join() && `${session} has [${stored}] of the items [${items}].`,
  ]);
}

export interface SessionsPlan {
  /** The share of sessions that are deleted while their agent is talking. */
  deleted: number;
  /** Leaves out the search of the store, which may have to wait a minute. */
  isHurried?: boolean;
}

/** Callers who open sessions, and a runner whose agent says a few things and then rests. */
export function sessions({ deleted, isHurried }: SessionsPlan): Load {
  return async (scene) => {
    const { clock, random } = scene.subject;
    const caller = await scene.clientOf('delegate');
    const runner = await ScriptedRunner.register(scene, 'host', {
      subagents: [{ name: AGENT, adapter: null, description: null, problem: null }],
    });
    const isDeleted = new Map<string, boolean>();
    const itemsOf = new Map<string, string[]>();
    let opened = 0;

    async function converse(): Promise<void> {
      const args = {
        subagent: AGENT,
        cwd: FOLDER,
        reuse: false,
        wait_ms: 0,
        idempotency_key: `open-${opened++}`,
      };
      const answer = await caller.call(openSession, args).catch(unless('runner.unavailable'));
      if (answer) isDeleted.set(answer.session, random.chance(deleted));
      await pause(clock, random.between(0, 1500));
      // A repeat finds it deleted by the try whose answer was lost.
      if (answer && isDeleted.get(answer.session))
        await caller.call(deleteSession, { session: answer.session }).catch(unless('not_found'));
    }

    async function host(): Promise<void> {
      const job = await runner.claim([need.sessions(runner.id)]);
      const reports = random.between(1, 6);
      for (let number = 1; job && number <= reports; number++) {
        const text = isDeleted.get(job.id) ? SECRET : 'Hello.';
        const item = { id: `reply-${number}`, type: 'reply' as const, text };
        const news = {
          native_id: number === 1 ? job.id : undefined,
          items: [item],
          settled: [],
          closed: number === reports ? { reason: 'idle' as const } : undefined,
        };
        const told = scene.journal.spendOf(AGENT, job.id);
        const reported = spending(told, random.between(0, 100), (input_tokens) => {
          const progress = { plan: [], title: null, commands: [], usage: { input_tokens } };
          return runner.client.call(reportSession, {
            lease_token: job.lease_token,
            number,
            news: { ...news, progress },
          });
        });
        if (!(await reported.catch(unless('lease.lost')))) return;
        itemsOf.set(job.id, [...(itemsOf.get(job.id) ?? []), item.id]);
        await pause(clock, random.between(0, 300));
      }
    }

    async function inspect(session: string, listed: Set<string>): Promise<Violation[]> {
      const told = { session, items: itemsOf.get(session) ?? [], isDeleted: isDeleted.get(session) === true };
      const snapshot = await scene.admin.call(snapshotSessions, { session }).catch(unless('not_found'));
      return checkSession(told, snapshot?.sessions[0], listed.has(session));
    }

    async function inspectAll(): Promise<Violation[]> {
      const listed = await everyPage(
        (paging) => scene.admin.call(listSessions, paging),
        ({ sessions }) => sessions.map(({ session }) => session),
      );
      const ids = new Set(listed);
      return (await eachOf(isDeleted.keys(), (session) => inspect(session, ids))).flat();
    }

    return {
      asking: [converse, converse],
      serving: [() => runner.listen(), host, host],
      settle: () => scene.patience().until(inspectAll, (violations) => violations.length === 0),
      check: async () => (isHurried ? [] : checkBytesAreGone(scene, SECRET)),
      counts: () => ({
        sessions: isDeleted.size,
        'sessions deleted': [...isDeleted.values()].filter(Boolean).length,
      }),
    };
  };
}
