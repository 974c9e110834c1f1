import {
  type Call,
  type Claim,
  claimWork,
  type GrantedLease,
  keyOf,
  type NoClaimReason,
  Refusal,
  reissueLease,
} from '@synod/contracts';
import {
  Abort,
  callMethod,
  type Environment,
  findFirstAnswer,
  fromStore,
  type Idempotency,
  idempotencyOf,
  onAbort,
  type Signals,
  sha256,
  TransientMap,
  Turns,
} from '@synod/eventing';

/** Each costs every later repeat a look-up. */
const LEASES_PER_KEY = 10;

export type ClaimAttempt = (signals: Signals, idempotency?: Idempotency) => Promise<Claim | NoClaimReason>;

/**
 * Claims with an idempotency key. The key is stored in the commit that grants the lease, so any replica finds it,
 * and a claim that gets nothing leaves it unused.
 */
export class Repeats {
  private readonly turns = new Turns();
  /** What ends the wait of each key's latest claim. */
  private readonly waits = new TransientMap<string, Abort>();

  constructor(private readonly env: Environment) {}

  /** `terms` are the arguments that a repeat must share. How long it waits is not among them. */
  claim(
    terms: { idempotency_key?: string },
    call: Call,
    signals: Signals,
    attempt: ClaimAttempt,
  ): Promise<Claim | NoClaimReason> {
    // A claim is the same one, whether it comes by itself or as a completion's `claim_next`.
    const idempotency = idempotencyOf({ ...call, operation: claimWork.name }, terms);
    if (!idempotency) return attempt(signals);

    // The first call may still be waiting, for a client that it does not know to be gone.
    const name = `${call.caller.org}/${idempotency.key}`;
    const interrupted = new Abort();
    this.waits.get(name)?.abort();
    this.waits.set(name, interrupted);
    onAbort(signals.interrupted(), () => interrupted.abort());
    const own = { gone: signals.gone, interrupted: () => interrupted };

    return this.turns
      .take(name, async () => {
        const before = await this.recover(call, idempotency);
        if ('claimed' in before) return before;
        const found = await attempt(own, before);
        if (typeof found !== 'string' || interrupted.aborted) return found;
        // Its twin on another replica may have been granted one meanwhile.
        const after = await this.recover(call, before);
        return 'claimed' in after ? after : found;
      })
      .finally(() => this.waits.get(name) === interrupted && this.waits.delete(name));
  }

  /**
   * The key's lease under a new token, or else the key under which to claim. A lease may have ended before its
   * claimer ever heard of it, and the claim is then made anew, under a key that derives from the last.
   */
  private async recover(call: Call, first: Idempotency): Promise<Claim | Idempotency> {
    const { events, bus, log } = this.env;
    let idempotency = first;
    for (let leases = 0; leases < LEASES_PER_KEY; leases++) {
      const stored = await fromStore(log, findFirstAnswer(events, call.caller.org, idempotency));
      if (stored === undefined) return idempotency;
      const granted = stored as GrantedLease;
      const answer = await callMethod(
        bus,
        reissueLease,
        { call, ...granted },
        keyOf(granted.work_item_id) ?? '',
      );
      if (answer.claimed) return answer;
      if (answer.was_worked) break;
      idempotency = { ...idempotency, key: sha256(idempotency.key) };
    }
    throw new Refusal(
      'idempotency.conflict',
      'The lease that this idempotency_key was given is over.',
      'Use a new key for each new claim.',
    );
  }
}
