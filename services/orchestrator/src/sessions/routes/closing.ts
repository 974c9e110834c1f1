import {
  type Call,
  closeSession,
  deleteNativeSession,
  deleteSession,
  ERASE_AGAIN_MS,
  erasureAt,
  type Input,
  isRefusal,
  type Output,
  reachOf,
  type SessionEvent,
  sessionIdOf,
  teamFilter,
} from '@synod/contracts';
import { handle, preparing, type Route, type Signals } from '@synod/eventing';
import { type EffectHost, simpleEffect } from '../../effects/driver.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { runnerOf } from '../placement.ts';
import { abandonSession, close, requestClose } from '../rules/lifecycle.ts';
import { ifMissing } from '../sessions.ts';
import { isClosing, type Session } from '../state/session.ts';
import type { SessionStream } from '../state/stream.ts';
import { Visit } from '../visit.ts';
import { CONFIRM_MS, Wait } from '../wait.ts';

const LONGEST_NATIVE_DELETE_MS = 30_000;

type Deletion = Omit<Output<typeof deleteSession>, 'session'>;

export function closingRoutes(orchestrator: Orchestrator): Route[] {
  return [
    handle(closeSession, async (input, call, signals) => ({
      closed: await closeAll(orchestrator, input, call, signals),
    })),

    handle(deleteSession, async (input, ...rest) => ({
      session: input.session,
      ...(await remove(Visit.of(orchestrator, input, ...rest))),
    })),
  ];
}

export function sessionEffects({ sessions, eraser }: Orchestrator): EffectHost<SessionStream, SessionEvent> {
  return {
    repository: sessions.repository,
    effectsOf: ({ effects }) => effects,
    kinds: {
      // The tombstone ends this effect with the rest of the stream.
      erase_session: simpleEffect((_session, _effect, stream) => eraser.begin(stream, false)),
    },
  };
}

async function closeAll(
  orchestrator: Orchestrator,
  { session, sessions: several }: Input<typeof closeSession>,
  call: Call,
  signals: Signals,
): Promise<string[]> {
  const { org, principal: started_by } = call.caller;
  const closeOne = async (id: string): Promise<string[]> =>
    (await shut(Visit.of(orchestrator, { session: id }, call, signals))) ? [id] : [];
  const own = async (): Promise<string[]> =>
    (await orchestrator.sessions.listings.open(org, { started_by, team: teamFilter(reachOf(call)) })).map(
      ({ key }) => sessionIdOf(key),
    );
  const others = new Set(several ?? (session === undefined ? await own() : []));
  if (session !== undefined) others.delete(session);
  const closed = await Promise.all([
    session === undefined ? [] : closeOne(session),
    ...[...others].map((id) => closeOne(id).catch(ifMissing)),
  ]);
  return closed.flatMap((ids) => ids ?? []);
}

/** Resolves to whether it was open. A runner that does not confirm in time loses its lease, which ends the agent too. */
async function shut(visit: Visit, author = visit.author): Promise<boolean> {
  const { env, sessions } = visit.orchestrator;
  if ((await visit.read()).closed) return false;
  const asked = await visit.change(requestClose, author);
  const wait = new Wait(env.clock, CONFIRM_MS, visit.wait.signals);
  const session = await sessions.waitFor(visit.target, wait, (now) => !isClosing(now));
  if (isClosing(session)) await visit.change((now) => abandonSession(now, asked), preparing(author));
  else await sessions.listings.writeAhead(visit.target.org, session);
  return true;
}

async function remove(visit: Visit): Promise<Deletion> {
  const { sessions } = visit.orchestrator;
  const { target, author, call } = visit;
  const { deleted } = await sessions.read({ ...target, evenIfDeleted: true });
  if (deleted?.call_key === call.key) return { native: deleted.native };

  await shut(visit, preparing(author));
  const deletion = await deleteNatively(visit, await visit.read());
  await sessions.execute(
    target,
    author,
    (session, nowMs) => [
      ...close(session, 'requested'),
      { type: 'SessionDeleted', call_key: call.key, native: deletion.native },
      erasureAt(nowMs + ERASE_AGAIN_MS),
    ],
    () => undefined,
  );
  await sessions.content.removeAll(target.org, target.key);
  return deletion;
}

/** Synod's copy is erased whatever becomes of the agent's. */
async function deleteNatively({ orchestrator, target, wait }: Visit, session: Session): Promise<Deletion> {
  const { runners } = orchestrator;
  const { native_id, created } = session;
  if (native_id === undefined) return { native: 'unsupported' };
  const request = { subagent: created.subagent, cwd: created.cwd, native_id };
  const timeoutMs = Math.min(wait.toConfirm().leftMs, LONGEST_NATIVE_DELETE_MS);
  try {
    const runner = await runnerOf(runners, target.org, session);
    return await runners.ask(target.org, runner, deleteNativeSession, request, timeoutMs);
  } catch (error) {
    if (!isRefusal(error) || error.code === 'unavailable') throw error;
    return { native: 'unsupported', warning: `The agent may still have its own copy. ${error.message}` };
  }
}
