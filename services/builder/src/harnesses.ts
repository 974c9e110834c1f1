import type { Call, HarnessEvent } from '@synod/contracts';
import { authorOf, type Command, type Environment, idempotencyOf, Repository } from '@synod/eventing';
import { type HarnessState, harnessAggregate } from './harness/state.ts';

type Decision<Answer> = Pick<Command<HarnessState, HarnessEvent, Answer>, 'key' | 'decide' | 'answer'>;

/** The harness streams of every organisation. */
export class Harnesses {
  private readonly repository: Repository<HarnessState, HarnessEvent>;

  constructor(env: Environment) {
    this.repository = new Repository(env, harnessAggregate);
  }

  execute<Answer>(call: Call, input: object, decision: Decision<Answer>): Promise<Answer> {
    return this.repository.execute({
      ...decision,
      org: call.caller.org,
      ...authorOf(call),
      idempotency: idempotencyOf(call, input),
    });
  }

  /** A harness's state is replaced on each change, never edited, so the caller may keep it. */
  read(org: string, key: string): Promise<HarnessState> {
    return this.repository.read(org, key, (state) => state);
  }
}
