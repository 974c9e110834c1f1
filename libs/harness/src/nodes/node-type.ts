import type { z } from 'zod';
import type { ExpressionSource } from '../fields.ts';
import type { Expression, HarnessRole, NodeBehaviour, Template } from '../model.ts';

/** What a node's type may ask for while it compiles one node. */
export interface NodeContext {
  key: string;
  /** Throws when the node has none. */
  role(): HarnessRole;
  /** The `min_instances` of the node's role. */
  roleSeats: number;
  /** Nearest first. */
  ancestors(): string[];
  expression(source: ExpressionSource): Expression;
  optionalExpression(source: ExpressionSource | undefined): Expression | undefined;
  template(source: string | undefined): Template | undefined;
  /** For a map of templates, such as labels or headers. */
  templates(sources: object | undefined): { name: string; value: Template }[];
}

/** Settings that are each well formed, but wrong together. */
export interface Conflict {
  setting: string;
  message: string;
  hint: string;
}

/** All that reading, checking and compiling a harness know about one type of node. */
export interface NodeDefinition<Config extends z.ZodObject = z.ZodObject> {
  /** The usual one first, and without `failed`. */
  outcomes: readonly string[];
  /** Settings are checked as CEL when their shape is `expression` or `template`. */
  config: Config;
  /** The settings that have `item` and `index` when the node has `for_each`. */
  perElement?: readonly string[];
  /** Left out for a type that agents never work on. */
  needsRole?(config: Record<string, unknown>): boolean;
  /** `roleSeats` is undefined when the node's role is not known. */
  conflicts?(config: z.infer<Config>, roleSeats: number | undefined): Conflict[];
  compile(config: z.infer<Config>, context: NodeContext): NodeBehaviour;
}

export function nodeType<Config extends z.ZodObject>(definition: NodeDefinition<Config>): NodeDefinition {
  return definition;
}
