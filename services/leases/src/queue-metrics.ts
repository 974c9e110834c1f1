import type { Environment } from '@synod/eventing';
import type { Needs } from './agenda.ts';
import type { Matcher } from './matcher.ts';

function countOffers(matcher: Matcher, isCounted: (needs: Needs) => boolean): number {
  let count = 0;
  for (const { needs } of matcher.claimable()) if (isCounted(needs)) count++;
  return count;
}

/** Every replica knows every offer, so all of them report the same. */
export function reportQueue({ metrics, clock }: Environment, queue: 'work' | 'jobs', matcher: Matcher): void {
  metrics.queueDepth.follow({ queue }, () => countOffers(matcher, () => true));
  metrics.queueAgeSeconds.follow({ queue }, () => {
    const nowMs = clock.now();
    let oldestMs = nowMs;
    for (const { since_ms } of matcher.claimable()) oldestMs = Math.min(oldestMs, since_ms);
    return (nowMs - oldestMs) / 1000;
  });
}

/** What runners are scaled by. The depth of the queue would also count the work of outside agents. */
export function reportRunnerWork({ metrics }: Environment, matcher: Matcher): void {
  metrics.runnerWork.follow({}, () => countOffers(matcher, ({ runner }) => runner !== undefined));
}
