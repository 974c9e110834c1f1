import type { Environment } from '@synod/eventing';
import type { Matcher } from './matcher.ts';

/** Every replica knows every offer, so all of them report the same. */
export function reportQueue({ metrics, clock }: Environment, queue: 'work' | 'jobs', matcher: Matcher): void {
  metrics.queueDepth.follow({ queue }, () => matcher.claimable().count);
  metrics.queueAgeSeconds.follow(
    { queue },
    () => Math.max(0, clock.now() - matcher.claimable().oldestMs) / 1000,
  );
}

/** What runners are scaled by. The depth of the queue would also count the work of outside agents. */
export function reportRunnerWork({ metrics }: Environment, matcher: Matcher): void {
  metrics.runnerWork.follow({}, () => matcher.claimable().forRunners);
}
