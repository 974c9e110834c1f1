import { setFlagsFromString } from 'node:v8';

/** Sets V8 up for a process that serves. */
export function tuneV8(): void {
  // On a machine with memory to spare, V8 lets a heap grow to four times what is live before it collects.
  // Two and a half times keeps a busy service under 250 MB. Less than that starts to cost throughput.
  setFlagsFromString('--heap-growing-percent=150');
  // Node 20 would optimise a call's code only after some thousands of calls, and each costs over twice as much until
  // then. Later versions have a quicker compiler for that stretch, and not this flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=10000');
}
