import { type Arguments, isRefusal, type Job, renewTask } from '@synod/contracts';
import { rest } from '../connection/connection.ts';
import { renewing } from '../connection/renewal.ts';
import { keepPolling } from '../polling.ts';
import type { Runner } from '../runner.ts';

/** A task that is over by then costs no renewal. */
const FIRST_RENEWAL_MS = 150;
/** Also how often the latest output is shown. An order to stop does not wait for it. */
const RENEWAL_MS = 1000;

/** Why a task is being stopped. */
export type StopCause = 'cancelled' | 'timeout' | 'draining' | 'unrenewed' | 'lost';
type Progress = Pick<Arguments<typeof renewTask>, 'tail' | 'quiet_ms' | 'waiting_for' | 'usage'>;

/** Renews a task's lease until it is closed, and turns whatever should stop the agent into two signals. */
export class TaskLease {
  /** The first one. */
  cause: StopCause | undefined;
  private readonly stopping = new AbortController();
  private readonly killing = new AbortController();
  private readonly closing = new AbortController();
  readonly stop: AbortSignal = this.stopping.signal;
  readonly kill: AbortSignal = this.killing.signal;
  private readonly expiry: NodeJS.Timeout;
  private order: 'cancel' | 'kill' | null = null;

  constructor(
    private readonly runner: Runner,
    private readonly job: Job,
    private readonly progress: () => Progress,
  ) {
    // Without a lease, the task may be on record as INTERRUPTED, and someone else may be in its workspace.
    this.expiry = setTimeout(() => this.halt('unrenewed', true), runner.profile.lease_sec * 1000);
    const closed = this.closing.signal;
    void rest(FIRST_RENEWAL_MS, closed).then(() => keepPolling(runner.log, closed, () => this.renew()));
  }

  halt(cause: StopCause, atOnce = false): void {
    this.cause ??= cause;
    this.stopping.abort();
    if (atOnce) this.killing.abort();
  }

  close(): void {
    clearTimeout(this.expiry);
    this.closing.abort();
  }

  private async renew(): Promise<boolean> {
    const { connection, profile } = this.runner;
    const waitMs = Math.min(RENEWAL_MS, Math.round((profile.lease_sec * 1000) / 4));
    const renewal = { lease_token: this.job.lease_token, ...this.progress(), stopping: this.order };
    try {
      const { stop } = await renewing(
        { leaseSec: profile.lease_sec, waitMs, signal: this.closing.signal },
        (wait_ms, signal) => connection.call(renewTask, { ...renewal, wait_ms }, { signal }),
      );
      if (!this.closing.signal.aborted) this.expiry.refresh();
      if (stop === this.order) return false;
      this.order = stop;
      this.halt('cancelled', stop === 'kill');
    } catch (error) {
      if (!isRefusal(error, 'lease.lost')) throw error;
      this.halt('lost', true);
      this.close();
    }
    return true;
  }
}
