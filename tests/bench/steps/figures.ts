import { shown, sum, table } from '../report.ts';

/** One column of the report. */
export interface Figures {
  name: string;
  stepsPerSec: number;
  stepsPerSecByRound: number[];
  handoffMs: { p50: number; p99: number };
  /** By process, and their `total`. */
  cpuMsPerStep: Record<string, number>;
  rssMiB: Record<string, number>;
  /** Cores that other programs used, in the worst round. */
  foreignCores: number;
}

export function figuresTable(columns: Figures[]): string {
  const processes = [...new Set(columns.flatMap(({ rssMiB }) => Object.keys(rssMiB)))];
  const row = (label: string, cell: (figures: Figures) => string): string[] => [label, ...columns.map(cell)];
  const rows = [
    row('Steps a second', ({ stepsPerSec }) => shown(stepsPerSec, 0)),
    row('In each round', ({ stepsPerSecByRound }) =>
      stepsPerSecByRound.map((rate) => shown(rate, 0)).join(', '),
    ),
    row('Hand-off p50, ms', ({ handoffMs }) => shown(handoffMs.p50, 1)),
    row('Hand-off p99, ms', ({ handoffMs }) => shown(handoffMs.p99, 1)),
    ...['total', ...processes].map((name) =>
      row(`CPU ms a step: ${name}`, ({ cpuMsPerStep }) => shown(cpuMsPerStep[name], 2)),
    ),
    row('RSS MiB: total', ({ rssMiB }) => shown(sum(Object.values(rssMiB)), 0)),
    ...processes.map((name) => row(`RSS MiB: ${name}`, ({ rssMiB }) => shown(rssMiB[name], 0))),
    row('Cores used by others', ({ foreignCores }) => shown(foreignCores, 2)),
  ];
  return table(
    row('', ({ name }) => name),
    rows,
  );
}

export function ratiosTable(columns: Figures[], peer: Figures): string {
  const ratios = (figures: Figures): number[] => [
    figures.stepsPerSec / peer.stepsPerSec,
    figures.handoffMs.p50 / peer.handoffMs.p50,
    figures.handoffMs.p99 / peer.handoffMs.p99,
  ];
  return table(
    [`Times ${peer.name}`, 'Steps a second', 'Hand-off p50', 'Hand-off p99'],
    columns.map((figures) => [figures.name, ...ratios(figures).map((ratio) => shown(ratio, 2))]),
  );
}

export function outputsTable(pairs: [empty: Figures, large: Figures][]): string {
  const costs = ({ cpuMsPerStep: { total = Number.NaN, load = 0 }, stepsPerSec }: Figures): number[] => [
    total - load,
    total,
    1 / stepsPerSec,
  ];
  return table(
    ['20 KB outputs, times empty ones', 'CPU a step', 'With the load generator', 'Time a step'],
    pairs.map(([empty, large]) => [
      empty.name,
      ...costs(large).map((cost, index) => shown(cost / Number(costs(empty)[index]), 2)),
    ]),
  );
}
