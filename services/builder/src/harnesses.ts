import { type Call, type HarnessEvent, type Reach, reachOf } from '@synod/contracts';
import { authorOf, type Command, type Environment, idempotencyOf, Repository } from '@synod/eventing';
import { type HarnessState, harnessAggregate } from './harness/state.ts';
import { decideWithin, seenBy } from './harness/teams.ts';

type Decision<Answer> = Pick<Command<HarnessState, HarnessEvent, Answer>, 'key' | 'decide' | 'answer'>;

/** The harness streams of every organisation. Nothing is read or changed here without the guard. */
export class Harnesses {
  private readonly repository: Repository<HarnessState, HarnessEvent>;

  constructor(env: Environment) {
    this.repository = new Repository(env, harnessAggregate);
  }

  execute<Answer>(call: Call, input: object, decision: Decision<Answer>): Promise<Answer> {
    return this.repository.execute({
      ...decision,
      decide: (state, nowMs) => decideWithin(reachOf(call), state, (seen) => decision.decide(seen, nowMs)),
      org: call.caller.org,
      ...authorOf(call),
      idempotency: idempotencyOf(call, input),
    });
  }

  /** A harness's state is replaced on each change, never edited, so the caller may keep it. */
  async read(reach: Reach, key: string): Promise<HarnessState> {
    return (await this.readVersioned(reach, key)).state;
  }

  readVersioned(reach: Reach, key: string): Promise<{ state: HarnessState; version: number }> {
    return this.repository.read(reach.org, key, (state, version) => ({
      state: seenBy(reach, state),
      version,
    }));
  }
}
