export type Area = 'settings' | 'config' | 'git' | 'sandbox' | 'agent' | 'folder' | 'server';

/** What one check saw. A `problem` stops something that was asked for; a `warning` stops only what was not. */
export type Finding = { area: Area; message: string } & (
  | { status: 'ok' }
  | { status: 'warning' | 'problem'; fix: string }
);

export function ok(area: Area, message: string): Finding {
  return { area, status: 'ok', message };
}

export function warning(area: Area, message: string, fix: string): Finding {
  return { area, status: 'warning', message, fix };
}

export function problem(area: Area, message: string, fix: string): Finding {
  return { area, status: 'problem', message, fix };
}

const COLUMN = 10;
const INDENT = `\n${' '.repeat(2 * COLUMN)}`;

export function describeFinding(finding: Finding): string {
  const text = finding.status === 'ok' ? finding.message : `${finding.message}\nFix: ${finding.fix}`;
  return finding.status.padEnd(COLUMN) + finding.area.padEnd(COLUMN) + text.replaceAll('\n', INDENT);
}
