import type { HarnessProblem, HarnessValidation } from '@synod/contracts';
import { nameOf } from '../client/files.ts';
import { type Line, type Span, toned } from '../terminal/text.ts';

/** As compilers write them, so that editors and CI can jump to the place. */
export function problemLines(
  file: string,
  { errors = [], warnings = [] }: Partial<HarnessValidation>,
): Line[] {
  const linesOf = (severity: Span, { line = 1, column = 1, code, message, hint }: HarnessProblem): Line[] => [
    [
      toned('bold', `${nameOf(file)}:${line}:${column}: `),
      severity,
      `: ${message} `,
      toned('dim', `[${code}]`),
    ],
    ...(hint ? [`  ${hint}`] : []),
  ];
  return [
    ...errors.flatMap((problem) => linesOf(toned('red', 'error'), problem)),
    ...warnings.flatMap((problem) => linesOf(toned('yellow', 'warning'), problem)),
  ];
}
