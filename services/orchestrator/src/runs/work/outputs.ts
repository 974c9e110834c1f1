import { type Json, type JsonObject, Refusal } from '@synod/contracts';
import type { Schema } from '@synod/harness';
import { describeViolations } from '../failures.ts';

/** What an agent is shown of the schemas that its output must match. */
export function shownSchema(schemas: Schema[]): JsonObject | null {
  const sources = schemas.map(({ source }) => source);
  return sources.length > 1 ? { type: 'object', allOf: sources } : (sources[0] ?? null);
}

export function checkSchemas(schemas: Schema[], output: Json): void {
  const found = schemas.flatMap((schema) => schema.check(output));
  if (found.length === 0) return;
  const violations = [...new Map(found.map((violation) => [JSON.stringify(violation), violation])).values()];
  throw new Refusal(
    'output.schema_violation',
    `The output does not match its schema: ${describeViolations(violations)}`,
    'You still hold the lease. Correct the output and call work.complete again.',
    { errors: violations },
  );
}
