import { z } from 'zod';
import { count, expression, seconds, template } from '../fields.ts';
import type { AgentWork } from '../model.ts';
import { type NodeContext, type NodeDefinition, nodeType } from './node-type.ts';

export const workConfig = z.object({ prompt: template.optional(), timeout_sec: seconds.optional() });

export function agentWork(config: z.infer<typeof workConfig>, context: NodeContext): AgentWork {
  return { role: context.role(), prompt: context.template(config.prompt), timeout_sec: config.timeout_sec };
}

function singleItem(type: 'agent_task' | 'review'): NodeDefinition {
  return nodeType({
    outcomes: ['done'],
    config: workConfig,
    needsRole: () => true,
    compile: (config, context) => ({ type, ...agentWork(config, context) }),
  });
}

export const agentTask = singleItem('agent_task');
export const review = singleItem('review');

export const parallelGroup = nodeType({
  outcomes: ['done'],
  config: workConfig.extend({
    for_each: expression.optional(),
    max_concurrency: count.optional(),
    max_failures: z.number().int().min(0).optional(),
  }),
  needsRole: (config) => config.for_each !== undefined,
  perElement: ['prompt'],
  conflicts: (config) =>
    (config.for_each === undefined ? Object.keys(config) : []).map((setting) => ({
      setting,
      message: `${setting} has no effect without for_each.`,
      hint: 'Add for_each and a role to make one work item for each element, or remove the setting.',
    })),
  compile(config, context) {
    if (config.for_each === undefined) return { type: 'parallel_group' };
    const { max_concurrency, max_failures = 0 } = config;
    const elements = context.expression(config.for_each);
    return {
      type: 'parallel_group',
      for_each: { elements, max_concurrency, max_failures, ...agentWork(config, context) },
    };
  },
});
