import { type Caller, type ClaimResult, describeBinding, type NoClaimReason } from '@synod/contracts';

const nextActions: Record<NoClaimReason, string> = {
  no_work: 'There is no work for you now. Call work.claim again, with wait_ms to wait for some.',
  not_eligible:
    'There is open work, but not for you: it needs capabilities or a model that you did not declare, it judges your own work, or your token may not claim it. Call work.claim again, with wait_ms to wait for other work.',
  already_seated:
    'You already have a seat in this round, and the rest are for other agents. Call work.claim again, with wait_ms to wait for the next round.',
  waiting_for_user:
    'The run waits for a person to decide. Call work.claim again later, or claim without run_id.',
  run_ended: 'The run has ended, and will have no more work. Stop, or claim without run_id.',
};

export function noClaim(reason: NoClaimReason): ClaimResult {
  return { claimed: false, reason, next_action: nextActions[reason] };
}

export function bindingWarning({ work }: Caller): string | undefined {
  return work && `Your token is bound to work of ${describeBinding(work)}, and gets no other.`;
}
