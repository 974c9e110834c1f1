import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from './report.ts';

/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

function procFile(path: string): string {
  return process.platform === 'linux' ? readFileSync(`/proc/${path}`, 'utf8') : '';
}

/** User and system time of every thread. NaN except on Linux. */
export function cpuMs(pid: number): number {
  // The name before these fields is in brackets, and may hold spaces.
  const [, user, system] = /^.*\) (?:\S+ ){11}(\d+) (\d+)/s.exec(procFile(`${pid}/stat`)) ?? [];
  return (Number(user) + Number(system)) * TICK_MS;
}

/** What each process used while `action` ran. */
export async function cpuMsDuring(
  processes: Record<string, number>,
  action: () => Promise<unknown>,
): Promise<Record<string, number>> {
  const before = Object.entries(processes).map(([name, pid]) => ({ name, pid, ms: cpuMs(pid) }));
  await action();
  return Object.fromEntries(before.map(({ name, pid, ms }) => [name, cpuMs(pid) - ms]));
}

function statusMiB(pid: number, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(procFile(`${pid}/status`))?.[1]) / 1024;
}

/** NaN except on Linux. */
export function residentMiB(pid: number): number {
  return statusMiB(pid, 'VmRSS');
}

/** The most since the process started. NaN except on Linux. */
export function peakResidentMiB(pid: number): number {
  return statusMiB(pid, 'VmHWM');
}

/** All time that was not idle, with what a hypervisor gave to other machines. NaN except on Linux. */
export function machineCpuMs(): number {
  const [, ...ticks] = /^cpu +(\d+) (\d+) (\d+) \d+ \d+ (\d+) (\d+) (\d+)/.exec(procFile('stat')) ?? [];
  return ticks.length > 0 ? sum(ticks.map(Number)) * TICK_MS : Number.NaN;
}

/** Sweeps read each commit a second time, 20 to 30 seconds after it was stored. */
const CALM_MS = 30_000;
const WINDOW_MS = 5000;
/** Of a core. It is several times an idle cluster's, and well below that of one with a backlog. */
const BUSY_SHARE = 0.2;
const SETTLE_WITHIN_MS = 600_000;

/** Waits until the processes have worked off their backlog, and the sweeps are done with what that stored. */
export async function untilSettled(processes: Record<string, number>): Promise<void> {
  for (let [calmMs, waitedMs] = [0, 0]; calmMs < CALM_MS; waitedMs += WINDOW_MS) {
    if (waitedMs > SETTLE_WITHIN_MS) throw new Error('The processes stay busy, with nothing to do.');
    const usedMs = sum(Object.values(await cpuMsDuring(processes, () => sleep(WINDOW_MS))));
    calmMs = usedMs > BUSY_SHARE * WINDOW_MS ? 0 : calmMs + WINDOW_MS;
  }
}
