import { z } from 'zod';
import { count, expression, template } from '../fields.ts';
import { nodeType } from './node-type.ts';

export const condition = nodeType({
  outcomes: ['true', 'false'],
  config: z.object({ expression }),
  compile: (config, context) => ({ type: 'condition', expression: context.expression(config.expression) }),
});

export const loop = nodeType({
  outcomes: ['done', 'repeat', 'exhausted'],
  config: z.object({ until: expression.optional(), max_iterations: count }),
  compile: ({ until, max_iterations }, context) => ({
    type: 'loop',
    until: context.optionalExpression(until),
    max_iterations,
  }),
});

export const transform = nodeType({
  outcomes: ['done'],
  config: z.object({ expression }),
  compile: (config, context) => ({ type: 'transform', expression: context.expression(config.expression) }),
});

export const end = nodeType({
  outcomes: [],
  config: z.object({
    status: z.enum(['completed', 'failed']).optional(),
    message: template.optional(),
    output: expression.optional(),
  }),
  compile: ({ status = 'completed', message, output }, context) => ({
    type: 'end',
    status,
    message: context.template(message),
    output: context.optionalExpression(output),
  }),
});
