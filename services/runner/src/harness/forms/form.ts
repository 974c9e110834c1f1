import { isJsonObject, type Json, type JsonObject, Refusal, tryParse } from '@synod/contracts';
import { z } from 'zod';
import type { ExecutorResult } from '../../executors/index.ts';

type Answer = Pick<ExecutorResult, 'summary' | 'output'>;

/** What an agent is asked to answer with, and what becomes of its answer. */
export interface Form {
  /** The prompt's last paragraph. */
  request: string;
  /** Left out, the answer is free text. */
  schema?: JsonObject;
  /** Whether a value in the agent's words could be the answer. */
  fits?(value: Json): boolean;
  /** Makes the calls that the answer stands for, and gives the item's output. A wrong answer is a `Refusal`. */
  accept(answer: Answer, changedFiles: string[]): Promise<JsonObject>;
}

function mismatch(message: string): Refusal {
  return new Refusal('output.schema_violation', message, 'Correct the answer.');
}

export function objectIn({ output }: Answer): JsonObject {
  if (isJsonObject(output)) return output;
  throw mismatch('The answer is not a JSON object.');
}

export function readAnswer<Shape extends z.ZodType>(shape: Shape, answer: Answer): z.output<Shape> {
  const read = tryParse(shape, objectIn(answer));
  if (read.success) return read.data;
  throw mismatch(`The answer does not match its schema:\n${z.prettifyError(read.error)}`);
}

/** Strict schemas have no optional fields, so an agent leaves one out with null. */
export function orNull<Field extends z.ZodType>(field: Field): z.ZodType<z.output<Field> | undefined> {
  return field.nullish().transform((value) => value ?? undefined);
}

/** One of these ids. An empty `enum` is no valid schema. */
export function oneOf(ids: string[]): z.ZodType<string> {
  return ids.length > 0 ? z.enum(ids) : z.string();
}

/** An agent is shown the strict form of a shape, but an answer that leaves out what is optional fits as well. */
export function shapedAs(shape: z.ZodType): Pick<Form, 'schema' | 'fits'> {
  return {
    schema: strictSchemaOf(shape),
    fits: (value) => isJsonObject(value) && tryParse(shape, value).success,
  };
}

/** The shape in the strict form that CLIs can hold a model to. `readAnswer` checks what that form cannot say. */
function strictSchemaOf(shape: z.ZodType): JsonObject {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    override({ jsonSchema: part }) {
      for (const keyword of ['default', 'minLength', 'maxLength']) delete part[keyword];
      if (part.properties) part.required = Object.keys(part.properties);
    },
  });
  return schema as JsonObject;
}
