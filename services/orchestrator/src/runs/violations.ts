import type { SchemaViolation } from '@synod/harness';

const SPELLED_OUT = 5;

/** The first few violations as a sentence. An error's details hold them all. */
export function describeViolations(violations: SchemaViolation[]): string {
  const shown = violations.slice(0, SPELLED_OUT).map(({ path, message }) => `${path} ${message}`.trim());
  const more = violations.length - shown.length;
  return `${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}.`;
}
