import { setTimeout as sleep } from 'node:timers/promises';
import { medianOf, quantile, sum } from '../report.ts';
import { cpuMsDuring, machineCpuMs, residentMiB } from '../resources.ts';
import type { Processes } from '../stage.ts';
import type { Figures } from './figures.ts';
import { inLanes } from './load.ts';

export interface Sizes {
  steps: number;
  workflows: number;
  concurrency: number;
  agents: number;
  rounds: number;
  warmup: number;
  serial: number;
}

/** Runs one workflow to its end, and resolves to its hand-offs. */
type RunWorkflow = () => Promise<number[]>;

/** Lets background work finish with the warm-up before latency is measured. */
const SETTLE_MS = 1500;

function eachOf(processes: Processes, read: (value: number, name: string) => number): Record<string, number> {
  return Object.fromEntries(Object.entries(processes).map(([name, pid]) => [name, read(pid, name)]));
}

interface Round {
  stepsPerSec: number;
  cpuMsPerStep: Record<string, number>;
  foreignCores: number;
}

async function round(runWorkflow: RunWorkflow, sizes: Sizes, processes: Processes): Promise<Round> {
  const before = { machine: machineCpuMs(), time: performance.now() };
  const cpu = await cpuMsDuring(processes, () => inLanes(sizes.workflows, sizes.concurrency, runWorkflow));
  const elapsedMs = performance.now() - before.time;

  const steps = sizes.workflows * sizes.steps;
  const perStep = eachOf(cpu, (ms) => ms / steps);
  const total = sum(Object.values(perStep));
  return {
    stepsPerSec: (steps * 1000) / elapsedMs,
    cpuMsPerStep: { ...perStep, total },
    foreignCores: Math.max(0, machineCpuMs() - before.machine - total * steps) / elapsedMs,
  };
}

export async function measure(
  name: string,
  runWorkflow: RunWorkflow,
  sizes: Sizes,
  processes: Processes,
): Promise<Figures> {
  console.error(`Measuring ${name}...`);
  await inLanes(sizes.warmup, sizes.concurrency, runWorkflow);
  await sleep(SETTLE_MS);
  const handoffs: number[] = [];
  await inLanes(sizes.serial, 1, async () => handoffs.push(...(await runWorkflow())));
  const rounds: Round[] = [];
  while (rounds.length < sizes.rounds) rounds.push(await round(runWorkflow, sizes, processes));

  return {
    name,
    stepsPerSec: medianOf(rounds, ({ stepsPerSec }) => stepsPerSec),
    stepsPerSecByRound: rounds.map(({ stepsPerSec }) => stepsPerSec),
    handoffMs: { p50: quantile(handoffs, 0.5), p99: quantile(handoffs, 0.99) },
    cpuMsPerStep: {
      ...eachOf(processes, (_, process) => medianOf(rounds, ({ cpuMsPerStep }) => cpuMsPerStep[process])),
      total: medianOf(rounds, ({ cpuMsPerStep }) => cpuMsPerStep.total),
    },
    rssMiB: eachOf(processes, residentMiB),
    foreignCores: Math.max(...rounds.map(({ foreignCores }) => foreignCores)),
  };
}
