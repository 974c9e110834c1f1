import type { DomainEvent, Operation, StreamKind } from '@synod/contracts';
import * as contracts from '@synod/contracts';
import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** `input` is what a caller may send, `output` what Synod answers or stores. */
export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

/** A runner may be older than its server, so its operations are as much a promise as the tools. */
export const allOperations: Operation[] = [...contracts.operations, ...contracts.runnerOperations];

/** Every kind of stream that the contracts export, sorted by category. */
export const streamKinds: StreamKind<DomainEvent>[] = Object.values<unknown>(contracts)
  .filter(contracts.isStreamKind)
  .sort((a, b) => (a.category < b.category ? -1 : 1));

export function alternativesOf(schema: JsonSchema): JsonSchema[] {
  return (schema.oneOf ?? schema.anyOf)?.flatMap(alternativesOf) ?? [schema];
}

/** The fields of each event of a stream, by the event's type. */
export function eventsOf(kind: StreamKind<DomainEvent>): [string, JsonSchema][] {
  return alternativesOf(jsonSchemaOf(kind.events, 'output')).map((event) => {
    const { type, ...properties } = event.properties ?? {};
    return [String((type as JsonSchema).const), { ...event, properties }];
  });
}
