import {
  type Call,
  type Input,
  isRefusal,
  listSubagents,
  type Output,
  openSession,
  Refusal,
  reachOf,
  sessionIdOf,
  teamFor,
} from '@synod/contracts';
import { authorOf, handle, type Idempotency, idempotencyOf, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import type { RunnerFolder } from '../../runners/hosts.ts';
import { targetOf } from '../listings.ts';
import { hostsFor, type Place, subagentsOf } from '../placement.ts';
import { connectRequest } from '../rules/lifecycle.ts';
import { ifMissing } from '../sessions.ts';
import { isClosing, type Session, stateOf } from '../state/session.ts';
import { Visit } from '../visit.ts';
import { Wait } from '../wait.ts';

type Request = Omit<Input<typeof openSession>, 'wait_ms'>;
/** What an idempotency key is bound to. */
type Choice = { session: string; reused: boolean };

export function openingRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runners } = orchestrator;
  return [
    handle(listSubagents, async (_, call) => subagentsOf(await runners.seenBy(reachOf(call)))),

    handle(openSession, ({ wait_ms, ...request }, call, signals) =>
      new Opening(orchestrator, request, call, new Wait(env.clock, wait_ms, signals)).run(),
    ),
  ];
}

function placeOf({ subagent, project, cwd }: Request): Place {
  if (subagent !== undefined && (cwd ?? project) !== undefined) return { subagent, project, cwd: cwd ?? '.' };
  throw new Refusal(
    'input.invalid',
    `Missing argument ${subagent === undefined ? '"subagent"' : '"cwd" or "project"'}.`,
    'Give subagent with cwd or project for a new session, or session alone to reconnect one.',
  );
}

function checkAgrees({ created }: Session, request: Request): void {
  const names = ['subagent', 'project', 'cwd', 'team'] as const;
  const other = names.find((name) => request[name] !== undefined && request[name] !== created[name]);
  if (!other) return;
  const hint = 'Give session alone to reconnect it, or leave session out for a new one.';
  throw new Refusal('input.invalid', `The session has another ${other}, and keeps it.`, hint);
}

function nextActionFor(session: Session): string {
  if (session.turn) return 'A turn is under way. Call session.status with wait_ms.';
  if (stateOf(session) === 'OPENING') return 'The agent is still starting. Call session.status with wait_ms.';
  return 'Send a message with session.prompt.';
}

class Opening {
  private readonly idempotency: Idempotency | undefined;

  constructor(
    private readonly orchestrator: Orchestrator,
    private readonly request: Request,
    private readonly call: Call,
    private readonly wait: Wait,
  ) {
    this.idempotency = idempotencyOf(call, request);
  }

  async run(): Promise<Output<typeof openSession>> {
    const { sessions, runners } = this.orchestrator;
    const { request, call } = this;
    const { org } = call.caller;
    const first = await sessions.repository.firstAnswer(org, this.idempotency);
    if (first !== undefined) return this.answer(first as Choice);
    if (request.session !== undefined) {
      const session = await this.visit(request.session).read();
      checkAgrees(session, request);
      return this.takeUp(session);
    }
    // A gateway that is stopping repeats the call with the same key.
    if (await sessions.repository.read(org, call.key, ({ session }) => session !== undefined))
      return this.answer({ session: sessionIdOf(call.key), reused: false });

    const place = placeOf(request);
    const team = teamFor(call, request.team);
    const hosts = await hostsFor(runners, org, place, team);
    const match = request.reuse ? await this.findMatch(place, hosts, team) : undefined;
    let reuse_skipped: string | undefined;
    try {
      if (match) return await this.takeUp(match);
    } catch (error) {
      if (!isRefusal(error) || ['unavailable', 'idempotency.conflict'].includes(error.code)) throw error;
      reuse_skipped = `${sessionIdOf(match?.key ?? '')} could not be reconnected. ${error.message}`;
    }
    return { ...(await this.answer(await this.create(place, hosts[0], team))), reuse_skipped };
  }

  private visit(sessionId: string): Visit {
    return new Visit(this.orchestrator, this.call, sessionId, this.wait);
  }

  private async findMatch(
    { subagent }: Place,
    hosts: RunnerFolder[],
    team?: string,
  ): Promise<Session | undefined> {
    const { sessions } = this.orchestrator;
    const { org, principal: started_by } = this.call.caller;
    const found: Session[] = [];
    for (const cwd of new Set(hosts.map(({ path }) => path))) {
      const where = { started_by, subagent, cwd, team };
      const open = await sessions.listings.open(org, where);
      const closed = await sessions.listings.page({ org, where: { ...where, standing: 'closed' }, limit: 1 });
      const reads = [...open, ...closed.map(targetOf)].map((target) =>
        sessions.read(target).catch(ifMissing),
      );
      found.push(
        ...(await Promise.all(reads)).flatMap((session) =>
          session && session.listing.team === team ? session : [],
        ),
      );
    }
    found.sort((a, b) => b.listing.last_at_ms - a.listing.last_at_ms);
    return (
      found.find(({ connection }) => connection.call_key === this.call.key) ??
      found.find((session) => stateOf(session) === 'IDLE' && !isClosing(session)) ??
      found.find(({ listing }) => listing.standing === 'closed')
    );
  }

  private async takeUp(seen: Session): Promise<Output<typeof openSession>> {
    const choice: Choice = { session: sessionIdOf(seen.key), reused: true };
    const visit = this.visit(choice.session);
    await visit.change(await visit.waking(seen));
    const answer = await this.answer(choice);
    // Only now, as a failed reuse leaves the key to the new session.
    const { idempotency } = this;
    const binding = { ...visit.author, idempotency };
    if (idempotency)
      await this.orchestrator.sessions.execute(
        visit.target,
        binding,
        () => [],
        () => choice,
      );
    return answer;
  }

  private async create(
    { subagent, project }: Place,
    { runner, path }: RunnerFolder,
    team?: string,
  ): Promise<Choice> {
    const { sessions } = this.orchestrator;
    const { call, idempotency } = this;
    const created = { subagent, project: project ?? null, cwd: path, team, runner: runner.name };
    const choice = await sessions.repository.execute({
      ...authorOf(call),
      org: call.caller.org,
      key: call.key,
      idempotency,
      isNew: true,
      decide: ({ session }, nowMs) =>
        session
          ? []
          : [{ type: 'SessionCreated', ...created }, connectRequest(call, runner.runner_id, nowMs)],
      answer: (): Choice => ({ session: sessionIdOf(call.key), reused: false }),
    });
    await sessions.listings.writeAhead(call.caller.org, await this.visit(choice.session).read());
    return choice;
  }

  private async answer({ session: id, reused }: Choice): Promise<Output<typeof openSession>> {
    const { sessions } = this.orchestrator;
    const visit = this.visit(id);
    await sessions.attend(visit.target, this.wait, (session) => stateOf(session) !== 'OPENING');
    return visit.show(async (view, session) => {
      if (session.closed && !session.connection.isReady) throw await view.refusal();
      const [summary, config_options] = await Promise.all([view.summary(), view.configOptions()]);
      return { ...summary, config_options, reused, next_action: nextActionFor(session) };
    });
  }
}
