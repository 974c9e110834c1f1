import { fields } from './git.ts';
import { shown } from './paths.ts';

interface DiffSummary {
  files: number;
  additions: number;
  deletions: number;
  lines_counted: boolean;
}

export interface DiffCounts {
  changed_files: string[];
  diff_summary: DiffSummary;
}

/** Without rename detection, a rename is both of its paths, and a patch needs no guess to apply. */
export const DIFF = ['diff-tree', '-r', '--no-renames'];
export const COUNT_LINES = [...DIFF, '--numstat', '-z'];
export const BINARY_PATCH = [...DIFF, '--binary', '--full-index'];

/** Reads the output of `COUNT_LINES`. A binary file has no lines. */
export function parseCounts(output: Buffer): DiffCounts {
  const rows = fields(output).map((row) => row.split('\t'));
  const total = (column: number): number => rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
  const paths = rows.map((row) => row.slice(2).join('\t')).sort();
  return {
    changed_files: paths.map(shown),
    diff_summary: { files: rows.length, additions: total(0), deletions: total(1), lines_counted: true },
  };
}
