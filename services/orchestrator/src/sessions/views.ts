import {
  type BrokenTurn,
  type ConfigOption,
  isoTime,
  Refusal,
  type RefusalCode,
  refusalCodes,
  type SessionApproval,
  type SessionError,
  type SessionItem,
  type SessionProgress,
  type SessionQuestion,
  type SessionStatus,
  type SessionSummary,
  type SessionTurn,
  sessionIdOf,
  type TurnEnd,
} from '@synod/contracts';
import { inBatches } from '@synod/eventing';
import type { Content } from './content.ts';
import { type EventOf, endingOf, openRequests, type Session, stateOf } from './state/session.ts';
import type { Break, TranscriptEntry } from './state/transcript.ts';

type Pending = Pick<SessionStatus, 'approvals' | 'questions'>;

const NEXT_ACTIONS: Record<SessionTurn['status'], string> = {
  done: 'Send the next message with session.prompt, or end the agent with session.close.',
  running: 'The turn goes on. Call session.status with wait_ms until it ends or needs you.',
  approval_needed:
    'Judge the approval. Then call session.approve, session.allow or session.reject with its approval_id.',
  question_needed: 'Call session.answer with the question_id, and content that fits its requested_schema.',
};

/** Shows one session, with what was said in it. */
export class SessionView {
  constructor(
    private readonly content: Content,
    private readonly org: string,
    private readonly session: Session,
  ) {}

  async summary(): Promise<SessionSummary> {
    const { session, content, org } = this;
    const { subagent, project, cwd, runner, at_ms } = session.created;
    const [title = null, last_prompt = null] = await Promise.all([
      content.read<string | null>(org, session.progress?.title),
      content.read<string>(org, session.preview),
    ]);
    return {
      session: sessionIdOf(session.key),
      subagent,
      project,
      cwd,
      runner,
      team: session.listing.team,
      started_by: session.listing.started_by,
      state: stateOf(session),
      cancelling: session.turn?.isCancelling ?? false,
      close_reason: session.closed?.reason ?? null,
      title,
      last_prompt,
      created_at: isoTime(at_ms),
      last_at: isoTime(session.listing.last_at_ms),
    };
  }

  async status(waiting: boolean): Promise<SessionStatus> {
    const { config, closed, turn, ending } = this.session;
    const pending = await this.pending();
    const hasTurn = turn || ending || openRequests(this.session).length > 0;
    const [summary, shown, error = null] = await Promise.all([
      this.summary(),
      hasTurn ? this.turn(undefined, pending) : null,
      this.errorOf(closed),
    ]);
    return { ...summary, config, ...pending, turn: shown, waiting, error };
  }

  /** By default the turn under way, or else the last one. */
  async turn(number?: number, known?: Pending): Promise<SessionTurn> {
    const { turn, ending: last } = this.session;
    const ending = number === undefined ? undefined : endingOf(this.session, number);
    if (ending) return turnOf('done', await this.endOf(ending));
    const { approvals, questions } = known ?? (await this.pending());
    const state = stateOf(this.session);
    if (state === 'ASKING') return turnOf('approval_needed', { approval: approvals[0] });
    if (state === 'QUESTIONING') return turnOf('question_needed', { question: questions[0] });
    return turn ? turnOf('running') : turnOf('done', last && (await this.endOf(last)));
  }

  async endOf({ outcome, end, closed }: NonNullable<Session['ending']>): Promise<TurnEnd> {
    const reported = await this.content.read<TurnEnd>(this.org, end);
    return reported ?? { outcome, output: '', error: await this.errorOf(closed) };
  }

  async configOptions(): Promise<ConfigOption[]> {
    return (await this.content.read<ConfigOption[]>(this.org, this.session.options)) ?? [];
  }

  progress(): Promise<SessionProgress | undefined> {
    return this.content.read(this.org, this.session.progress?.progress);
  }

  async items(entries: TranscriptEntry[]): Promise<SessionItem[]> {
    const parts = entries.map(({ part }) => part);
    const items = await this.content.readAll<SessionItem>(this.org, parts);
    return items.map((item, index) => (entries[index]?.isCutOff ? cutOff(item) : item));
  }

  async brokenTurns(breaks: Break[]): Promise<BrokenTurn[]> {
    const brokenTurnOf = async ({ ending, after }: Break): Promise<BrokenTurn> => {
      const { turn, outcome } = ending;
      return { turn, after_item_id: after?.id ?? null, outcome, error: (await this.endOf(ending)).error };
    };
    const turns: BrokenTurn[] = [];
    await inBatches(breaks, async (batch) => turns.push(...(await Promise.all(batch.map(brokenTurnOf)))));
    return turns;
  }

  /** Why the session could not do what a call asked for. */
  async refusal(): Promise<Refusal> {
    const error = await this.errorOf(this.session.closed);
    const closed = { code: 'state.conflict', message: 'The session was closed meanwhile.' };
    const { code, message, hint, details } = refusalOf(error ?? closed);
    return new Refusal(code, message, hint, { ...details, session: sessionIdOf(this.session.key) });
  }

  private async pending(): Promise<Pending> {
    const parts = openRequests(this.session).map(({ part }) => part);
    const items = await this.content.readAll<SessionItem>(this.org, parts);
    const ofType = <Request>(wanted: SessionItem['type']): Request[] =>
      items.flatMap((item) => {
        const { id: _id, type, status: _status, ...request } = { status: undefined, ...item };
        return type === wanted ? [request as Request] : [];
      });
    return { approvals: ofType<SessionApproval>('approval'), questions: ofType<SessionQuestion>('question') };
  }

  private async errorOf(closed: EventOf<'SessionClosed'> | undefined): Promise<SessionError | undefined> {
    if (closed?.error) return this.content.read(this.org, closed.error);
    if (closed?.reason !== 'runner_lost' && closed?.reason !== 'runner_stopped') return undefined;
    const fate = closed.reason === 'runner_lost' ? 'went away' : 'was shut down';
    return {
      code: 'runner.unavailable',
      message: `The runner ${this.session.created.runner} ${fate}, and the session's agent with it.`,
      hint: 'The transcript is kept. Once the runner is back, session.open or session.prompt reconnects.',
    };
  }
}

function turnOf(status: SessionTurn['status'], fields?: Partial<SessionTurn>): SessionTurn {
  return { status, ...fields, next_action: fields?.error?.hint ?? NEXT_ACTIONS[status] };
}

function cutOff(item: SessionItem): SessionItem {
  if (item.type === 'tool_call') return { ...item, status: 'failed' };
  return item.type === 'approval' || item.type === 'question' ? { ...item, status: 'cancelled' } : item;
}

/** A runner may know codes that this release does not. */
export function refusalOf({ code, message, hint, details }: SessionError): Refusal {
  const known = Object.hasOwn(refusalCodes, code) ? (code as RefusalCode) : 'agent.failed';
  return new Refusal(known, message, hint ?? 'session.open tries again.', details);
}
