import { type Json, jsonBytes, type RunView, truncate } from '@synod/contracts';

const BRIEF_BYTES = 200;
const BRIEF_ENTRIES = 3;
const FOLLOW = 'call council.get_run again with wait_ms and compact';

/** What someone who follows the run should do now. */
export function nextActionFor({ status, paused, waiting_on }: Omit<RunView, 'next_action'>): string {
  if (status === 'completed') return 'The run has completed, and output is its result.';
  if (status === 'cancelled') return 'The run was cancelled. council.start_run starts another.';
  if (status === 'failed') return 'The run has failed, and error says why. council.retry_step reopens it.';

  const waitsOn = (...reasons: string[]): boolean =>
    waiting_on.some(({ reason }) => reasons.includes(reason));
  if (paused || waitsOn('held')) return 'Nothing starts until council.advance_run is called.';
  if (waitsOn('no_agent', 'no_eligible_agent'))
    return `Work is open that nobody is taking, and waiting_on says what it needs. If that is you, call work.claim with this run_id. Otherwise ${FOLLOW}.`;
  if (waitsOn('approval'))
    return 'A person must decide what is in approvals, in the console or with approval.decide. Tell your user, and read the run again afterwards.';
  if (waitsOn('signal'))
    return `Send the signal that waiting_on names with council.signal_run, or ${FOLLOW}.`;
  return `The run goes on by itself. To wait for it, ${FOLLOW}.`;
}

/** Where a run stands, for a poll. The output stays whole, since it is what the poll is for. */
export function compactView(view: RunView): RunView {
  const brief = <Value extends Json>(value: Value): Value | ReturnType<typeof truncate> =>
    jsonBytes(value) > BRIEF_BYTES ? truncate(value, BRIEF_BYTES) : value;
  return {
    ...view,
    input: brief(view.input),
    steps: [],
    approvals: view.approvals
      .slice(0, BRIEF_ENTRIES)
      .map((one) => ({ ...one, subject: brief(one.subject), earlier_decisions: [], truncated: true })),
    leases: view.leases.slice(0, BRIEF_ENTRIES),
    waiting_on: view.waiting_on.slice(0, BRIEF_ENTRIES),
  };
}
