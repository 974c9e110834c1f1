import stringWidth from 'fast-string-width';
import { ago } from './format.ts';
import type { Screen } from './screen.ts';
import { cut, inOneCell, type Line, type Span, textOf, toned, withText } from './text.ts';

export interface Column<Row> {
  heading: string;
  cell(row: Row): Span;
  /** What a pipe gets, where that differs. */
  plain?(row: Row): string;
  /** May be cut to fit the terminal. An id never is, as people copy it. */
  isProse?: true;
  /** A pipe gets it only if it or a later column has a value, so that every column keeps its place. */
  isOptional?: true;
}

const GAP = 2;
const NARROWEST_PROSE = 12;
const FEWEST_COLUMNS = 2;

export function timeColumn<Row>(heading: string, timeOf: (row: Row) => string): Column<Row> {
  const nowMs = Date.now();
  return { heading, cell: (row) => toned('dim', ago(timeOf(row), nowMs)), plain: timeOf };
}

/** Aligned under headings on a terminal. In a pipe, whole values between tabs. */
export function table<Row>(
  screen: Pick<Screen, 'isTerminal' | 'columns'>,
  columns: Column<Row>[],
  rows: Row[],
): Line[] {
  if (!screen.isTerminal) {
    const last = columns.findLastIndex(
      ({ cell, isOptional }) => !isOptional || rows.some((row) => textOf(cell(row))),
    );
    const piped = columns.slice(0, last + 1);
    return rows.map((row) =>
      piped.map(({ cell, plain }) => inOneCell(plain?.(row) ?? textOf(cell(row)))).join('\t'),
    );
  }
  if (rows.length === 0) return [];
  const filled = columns
    .map(({ heading, cell, isProse }) => measured([toned('dim', heading), ...rows.map(cell)], isProse))
    .filter(({ cells }) => cells.slice(1).some(({ width }) => width > 0));
  fit(filled, screen.columns);
  return Array.from({ length: rows.length + 1 }, (_, row) =>
    filled.flatMap(({ cells, width }, index) =>
      padded(cells[row] as Cell, width, index === filled.length - 1),
    ),
  );
}

interface Cell {
  span: Span;
  width: number;
}

interface Measured {
  cells: Cell[];
  width: number;
  isProse: boolean;
}

function measured(spans: Span[], isProse = false): Measured {
  const cells = spans.map((span) => {
    const text = inOneCell(textOf(span));
    return { span: withText(span, text), width: stringWidth(text) };
  });
  return { cells, isProse, width: cells.reduce((widest, { width }) => Math.max(widest, width), 0) };
}

function totalWidth(widths: number[]): number {
  return widths.reduce((sum, width) => sum + width + GAP, -GAP);
}

/** Drops the last columns if it must, then takes from the widest prose. What still does not fit wraps. */
function fit(columns: Measured[], room: number): void {
  const least = ({ width, isProse }: Measured): number =>
    isProse ? Math.min(width, NARROWEST_PROSE) : width;
  while (columns.length > FEWEST_COLUMNS && totalWidth(columns.map(least)) > room) columns.pop();
  const prose = columns.filter(({ isProse }) => isProse);
  for (const column of prose) column.width = Math.min(column.width, room);
  while (totalWidth(columns.map(({ width }) => width)) > room) {
    const [widest] = prose.sort((a, b) => b.width - a.width);
    if (!widest || widest.width <= NARROWEST_PROSE) return;
    widest.width--;
  }
}

function padded({ span, width }: Cell, room: number, isLast: boolean): Span[] {
  const text = width > room ? cut(textOf(span), room) : textOf(span);
  const used = width > room ? stringWidth(text) : width;
  return [withText(span, text), isLast ? '' : ' '.repeat(room - used + GAP)];
}

export const teamColumn: Column<{ team?: string }> = {
  heading: 'TEAM',
  cell: ({ team }) => team ?? '',
  isOptional: true,
};
