import { randomInt } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ServiceName } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import { Abort } from '../abort.ts';
import { busAway, noAnswer, type Outcome, replyTo } from '../adapters/requests.ts';
import type { RequestHandler } from '../ports/bus.ts';
import { TransientMap } from '../transient.ts';

interface Call {
  gone: Abort;
  outcome: Outcome;
}

/** One replica of a service on the in-process bus. */
export class LocalReplica {
  readonly seed = randomInt(2 ** 32);
  private readonly inHand = new TransientMap<Call, Promise<void>>();

  constructor(
    private readonly service: ServiceName,
    private readonly handler: RequestHandler,
    private readonly log: Logger,
  ) {}

  /** Returns a function that tells the handler that its requester has gone. */
  take(json: string, outcome: Outcome): () => void {
    const call = { gone: new Abort(), outcome };
    this.inHand.set(call, this.answer(call, json));
    return () => call.gone.abort();
  }

  async answered(): Promise<void> {
    await Promise.all(this.inHand.values());
  }

  disconnect(): void {
    for (const { gone, outcome } of this.inHand.keys()) {
      outcome.fail(busAway());
      gone.abort();
    }
  }

  /** Request and reply each wait a turn, as notices do, so that all three keep the order they were sent in. */
  private async answer(call: Call, json: string): Promise<void> {
    await nextTurn();
    const { gone } = call;
    const reply = gone.aborted ? undefined : await replyTo(json, this.handler, gone, this.log);
    await nextTurn();
    this.inHand.delete(call);
    if (reply === undefined) call.outcome.fail(noAnswer(this.service));
    else call.outcome.answer(reply);
  }
}
