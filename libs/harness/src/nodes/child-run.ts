import { budget } from '@synod/contracts';
import { z } from 'zod';
import { count, expression, labelTemplates, template } from '../fields.ts';
import { type Conflict, nodeType } from './node-type.ts';

export const REFERENCE = /^([\w-]{1,64})(?:@([1-9]\d{0,8}))?$/;
const FOR_LISTS = ['max_concurrency', 'max_open', 'max_failures'] as const;

export const childRun = nodeType({
  outcomes: ['done'],
  config: z.object({
    harness: z
      .string()
      .regex(REFERENCE, "must be a harness's key, or its key and a version, as in bump-one@3"),
    for_each: expression.optional(),
    max_concurrency: count.optional(),
    max_open: count.optional(),
    max_failures: z.number().int().min(0).optional(),
    input: expression.optional(),
    project: template.optional(),
    ref: template.optional(),
    title: template.optional(),
    labels: labelTemplates.optional(),
    budget: z.object(budget.shape).optional(),
  }),
  perElement: ['input', 'project', 'ref', 'title', 'labels'],
  conflicts(config) {
    const lacking = (needed: keyof typeof config, settings: readonly (keyof typeof config)[]): Conflict[] =>
      settings
        .filter((setting) => config[needed] === undefined && config[setting] !== undefined)
        .map((setting) => ({
          setting,
          message: `${setting} has no effect without ${needed}.`,
          hint: `Add ${needed}, or remove ${setting}.`,
        }));
    return [...lacking('for_each', FOR_LISTS), ...lacking('project', ['ref'])];
  },
  compile: (config, context) => ({
    type: 'child_run',
    harness: config.harness,
    for_each: context.optionalExpression(config.for_each),
    max_concurrency: config.max_concurrency ?? Number.POSITIVE_INFINITY,
    max_open: config.max_open ?? Number.POSITIVE_INFINITY,
    max_failures: config.max_failures ?? 0,
    input: context.optionalExpression(config.input),
    project: context.template(config.project),
    ref: context.template(config.ref),
    title: context.template(config.title),
    labels: context.templates(config.labels),
    budget: config.budget,
  }),
});
