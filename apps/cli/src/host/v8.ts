import { setFlagsFromString } from 'node:v8';
import { repeat, systemClock } from '@synod/eventing';

const LOOK_GAP_MS = 1000;
/** Of CPU, from one look to the next. */
const BUSY_MICROSECONDS = 100_000;

/**
 * On a machine with memory to spare, V8 lets a heap grow to four times what is live before it collects.
 * Two and a half times keeps a busy service under 250 MB. Less than that starts to cost throughput.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=150');
}

/**
 * Node 20 optimises a call's code only after thousands of calls, and each costs over twice as much until then. A busy
 * process should get there sooner, whereas an idle one would compile for nothing. Later versions of Node have a
 * quicker compiler for that stretch, and not this flag.
 */
export function optimiseSoonerOnceBusy(): void {
  if (!process.versions.node.startsWith('20.')) return;
  let before = process.cpuUsage();
  const stop = repeat(systemClock, LOOK_GAP_MS, async () => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    if (user + system < BUSY_MICROSECONDS) return;
    setFlagsFromString('--interrupt-budget=10000');
    void stop();
  });
}
