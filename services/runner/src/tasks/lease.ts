import { type Arguments, type Job, renewTask } from '@synod/contracts';
import { Lease, type LeaseEnd } from '../connection/lease.ts';
import type { Runner } from '../runner.ts';

/** A task that is over by then costs no renewal. */
const FIRST_RENEWAL_MS = 150;
/** Also how often the latest output is shown. An order to stop does not wait for it. */
const RENEWAL_MS = 1000;

/** Why a task is being stopped. */
export type StopCause = 'cancelled' | 'timeout' | 'draining' | LeaseEnd;
type Progress = Pick<Arguments<typeof renewTask>, 'tail' | 'quiet_ms' | 'waiting_for' | 'usage'>;

/** A task's lease, whose renewals carry its progress and bring the order to stop. */
export class TaskLease extends Lease {
  /** The first one. */
  cause: StopCause | undefined;

  constructor({ profile, log, connection }: Runner, { lease_token }: Job, progress: () => Progress) {
    super(profile.lease_sec, log, (end) => this.halt(end, true));
    let stopping: 'cancel' | 'kill' | null = null;
    this.keepRenewing({
      firstAfterMs: FIRST_RENEWAL_MS,
      waitMs: RENEWAL_MS,
      send: (wait_ms, signal) =>
        connection.call(renewTask, { lease_token, ...progress(), stopping, wait_ms }, { signal }),
      hear: ({ stop }) => {
        if (stop === stopping) return false;
        stopping = stop;
        this.halt('cancelled', stop === 'kill');
        return true;
      },
    });
  }

  override halt(cause: StopCause, atOnce = false): void {
    this.cause ??= cause;
    super.halt(undefined, atOnce);
  }
}
