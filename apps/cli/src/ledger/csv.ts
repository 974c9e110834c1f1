import { stringify } from 'csv-stringify/sync';
import { visible } from '../terminal/text.ts';

/** Where a spreadsheet may begin a cell, if a formula begins there. In many countries it splits at semicolons. */
const FORMULA = /(^|[;\t])(?=[\s"]*[=+\-@＝＋－＠])/g;

/** Text is quoted, and gets an apostrophe wherever a spreadsheet would take it for a formula. */
export function csvOf(columns: string[], rows: Record<string, unknown>[]): string {
  return stringify(rows, {
    columns,
    header: true,
    cast: {
      string: (text, { header }) =>
        header ? text : { value: visible(text).replace(FORMULA, "$1'"), quoted: true },
    },
  });
}
