import { z } from 'zod';
import { count, expression, key, names, seconds, template } from '../fields.ts';
import { nodeType } from './node-type.ts';

export const humanGate = nodeType({
  outcomes: ['approved', 'rejected', 'expired'],
  config: z.object({
    message: template.optional(),
    subject: expression.optional(),
    approvers: names.optional(),
    min_approvals: count.optional(),
    allow_requester: z.boolean().optional(),
    timeout_sec: seconds.optional(),
  }),
  conflicts({ approvers = [], min_approvals = 1 }) {
    const isOpenEnded = approvers.length === 0 || approvers.some((name) => name.startsWith('group:'));
    if (isOpenEnded || new Set(approvers).size >= min_approvals) return [];
    return [
      {
        setting: 'min_approvals',
        message: `The listed approvers are too few ever to give ${min_approvals} approvals.`,
        hint: 'List more approvers or a "group:name", or lower min_approvals.',
      },
    ];
  },
  compile: (config, context) => ({
    type: 'human_gate',
    message: context.template(config.message),
    subject: config.subject === undefined ? undefined : context.expression(config.subject),
    approvers: config.approvers ?? [],
    min_approvals: config.min_approvals ?? 1,
    allow_requester: config.allow_requester ?? true,
    timeout_sec: config.timeout_sec,
  }),
});

export const createFlowNodes = nodeType({
  outcomes: ['done', 'rejected'],
  config: z.object({ from: key.optional() }),
  compile: ({ from }, context) => ({
    type: 'create_flow_nodes',
    from: from === undefined ? context.ancestors() : [from],
  }),
});
