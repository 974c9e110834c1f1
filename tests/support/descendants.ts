import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** What `act` gives, unless the process that it concerns has gone. */
function unlessGone<Result>(act: () => Result): Result | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** Only Linux tells. */
function factOf(pid: number, name: string): string {
  return unlessGone(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

function descendantsOf(pid: number): number[] {
  return (unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? [])
    .flatMap((thread) => factOf(pid, `task/${thread}/children`).split(' '))
    .filter(Boolean)
    .flatMap((child) => [Number(child), ...descendantsOf(Number(child))]);
}

/** Freezes a process and kills what it has started. A runner's guardians stay, to end whatever has left the tree. */
export async function killDescendants(pid: number): Promise<void> {
  unlessGone(() => process.kill(pid, 'SIGSTOP'));
  const doomed = descendantsOf(pid).filter((id) => !factOf(id, 'cmdline').includes('synod-guardian'));
  for (const id of doomed) unlessGone(() => process.kill(id, 'SIGKILL'));
  while (doomed.some((id) => /^State:\s+[^ZX\s]/m.test(factOf(id, 'status')))) await sleep(10);
}
