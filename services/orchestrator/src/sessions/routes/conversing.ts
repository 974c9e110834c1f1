import {
  allowToolCall,
  answerQuestion,
  approveToolCall,
  type ConfigOption,
  cancelTurn,
  checkPayload,
  type Decision,
  type Input,
  type JsonObject,
  limitExceeded,
  limits,
  promptSession,
  rejectToolCall,
  type SessionTurn,
  setSessionConfig,
} from '@synod/contracts';
import { handle, idempotencyOf, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { checkTeamBudget } from '../../teams/budgets.ts';
import { Pack } from '../content.ts';
import { checkWakeable } from '../rules/lifecycle.ts';
import { checkDecidable, checkPromptable, orderCancel } from '../rules/orders.ts';
import { needsCaller, openRequests, orderOfCall, type Session } from '../state/session.ts';
import type { SessionStream } from '../state/stream.ts';
import { Visit } from '../visit.ts';

const PREVIEW_CHARACTERS = 200;

interface Verdict {
  item_id: string;
  decision: Decision;
  option_id?: string;
}

/** What a caller says to a live agent. */
export function conversingRoutes(orchestrator: Orchestrator): Route[] {
  const verdicts = [
    [approveToolCall, 'approve'],
    [allowToolCall, 'allow'],
    [rejectToolCall, 'reject'],
  ] as const;
  return [
    handle(promptSession, (input, ...rest) => prompt(Visit.of(orchestrator, input, ...rest), input)),

    ...verdicts.map(([op, decision]) =>
      handle(op, (input: Input<typeof approveToolCall>, ...rest) => {
        const verdict = { item_id: input.approval_id, decision, option_id: input.option_id };
        return decide(Visit.of(orchestrator, input, ...rest), 'approval', verdict);
      }),
    ),

    handle(answerQuestion, (input, ...rest) => {
      const verdict = { item_id: input.question_id, decision: input.action };
      const content = input.action === 'accept' ? input.content : undefined;
      return decide(Visit.of(orchestrator, input, ...rest), 'question', verdict, content);
    }),

    handle(cancelTurn, async (input, ...rest) => {
      const { turn } = await Visit.of(orchestrator, input, ...rest).change(orderCancel);
      return { status: turn ? ('cancelling' as const) : ('done' as const) };
    }),

    handle(setSessionConfig, async (input, ...rest) => ({
      config_options: await setConfig(Visit.of(orchestrator, input, ...rest), input),
    })),
  ];
}

function packFor({ target, call }: Visit): Pack {
  return new Pack(`session_${target.key}_${call.key}`);
}

async function follow(visit: Visit, turn: number | undefined): Promise<SessionTurn> {
  await visit.orchestrator.sessions.attend(visit.target, visit.wait, (session) => needsCaller(session, turn));
  return visit.show((view) => view.turn(turn));
}

async function prompt(visit: Visit, input: Input<typeof promptSession>): Promise<SessionTurn> {
  const { target, author, call } = visit;
  const { sessions } = visit.orchestrator;
  checkPayload(input.text, 'The text');
  // How long the caller waits is no part of what it asks for.
  const { wait_ms: _wait, ...asked } = input;
  const idempotency = idempotencyOf(call, asked);
  const seen = await visit.read();
  const first =
    orderOfCall(seen, call.key)?.number ?? (await sessions.repository.firstAnswer(target.org, idempotency));
  if (typeof first === 'number') return follow(visit, first);
  if (openRequests(seen).length > 0) return follow(visit, seen.turn?.number);

  checkPromptable(seen);
  await checkTeamBudget(visit.orchestrator, target.org, seen.created.team);
  const wake = await visit.waking(seen);
  const pack = packFor(visit);
  const start = [...input.text.slice(0, 2 * PREVIEW_CHARACTERS)].slice(0, PREVIEW_CHARACTERS).join('');
  const words = { text: pack.add(input.text), preview: pack.add(start) };
  await sessions.keep(target, author, pack, (_session, { transcript }) => {
    if (transcript.length >= limits.session_items.max) throw limitExceeded('session_items', 'The transcript');
  });
  const turn = await sessions.execute(
    target,
    { ...author, idempotency },
    (session, ...rest) => {
      if (orderOfCall(session, call.key)) return [];
      checkPromptable(session);
      return [...wake(session, ...rest), { type: 'TurnStarted', call_key: call.key, ...words }];
    },
    (session) => orderOfCall(session, call.key)?.number,
  );
  return follow(visit, turn);
}

/** The runner checks the option and the content, since it has the agent's request. */
async function decide(
  visit: Visit,
  type: 'approval' | 'question',
  verdict: Verdict,
  answer?: JsonObject,
): Promise<SessionTurn> {
  const check = (session: Session, { transcript }: SessionStream): void =>
    checkDecidable(session, transcript, type, verdict.item_id);
  const pack = packFor(visit);
  const content = answer && pack.add(answer);
  if (content) await visit.orchestrator.sessions.keep(visit.target, visit.author, pack, check);
  const { turn } = await visit.order((session, _nowMs, stream) => {
    check(session, stream);
    return [{ type: 'RequestDecided', call_key: visit.call.key, ...verdict, content }];
  });
  return follow(visit, turn?.number);
}

async function setConfig(
  visit: Visit,
  { config_id, value }: Input<typeof setSessionConfig>,
): Promise<ConfigOption[]> {
  const seen = await visit.read();
  checkWakeable(seen);
  const wake = await visit.waking(seen);
  await visit.order((session, ...rest) => {
    checkWakeable(session);
    return [
      ...wake(session, ...rest),
      { type: 'ConfigRequested', call_key: visit.call.key, config_id, value },
    ];
  });
  return visit.show((view) => view.configOptions());
}
