import type { DomainEvent } from '@synod/contracts';
import { type Aggregate, type Command, type Environment, Repository } from '@synod/eventing';

/**
 * Sees a state before a command, and then what the command led to. What it returns last does the counting,
 * and is called only once the commit is stored, so a decision that lost a race is not counted.
 */
export type CommitMeter<State, Event> = (
  before: State,
  nowMs: number,
) => (after: State, events: Event[]) => () => void;

/** A repository whose commits feed the metrics. Replays feed none. */
export class MeteredRepository<State, Event extends DomainEvent> extends Repository<State, Event> {
  constructor(
    env: Environment,
    aggregate: Aggregate<State, Event>,
    private readonly meter: CommitMeter<State, Event>,
  ) {
    super(env, aggregate);
  }

  override async execute<Answer>(command: Command<State, Event, Answer>): Promise<Answer> {
    let measure: ReturnType<CommitMeter<State, Event>> | undefined;
    let count: (() => void) | undefined;
    const answer = await super.execute({
      ...command,
      decide: (state, nowMs) => {
        count = undefined;
        measure = this.meter(state, nowMs);
        return command.decide(state, nowMs);
      },
      answer(state, events) {
        count = measure?.(state, events);
        return command.answer(state, events);
      },
    });
    count?.();
    return answer;
  }
}
