import { z } from 'zod';
import { count, expression, key, name, names, seconds, template } from '../fields.ts';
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
    options: z.array(name).min(1).max(100).optional(),
    escalate: z.strictObject({ after_sec: seconds, add: names.min(1) }).optional(),
  }),
  conflicts({ approvers = [], min_approvals = 1, timeout_sec, options = [], escalate }) {
    const conflicts = [];
    const everyone = new Set([...approvers, ...(escalate?.add ?? [])]);
    const isOpenEnded = approvers.length === 0 || [...everyone].some((name) => name.startsWith('group:'));
    if (!isOpenEnded && everyone.size < min_approvals) {
      conflicts.push({
        setting: 'min_approvals',
        message: `The listed approvers are too few ever to give ${min_approvals} approvals.`,
        hint: 'List more approvers or a "group:name", or lower min_approvals.',
      });
    }
    if (escalate && timeout_sec !== undefined && escalate.after_sec >= timeout_sec) {
      conflicts.push({
        setting: 'escalate',
        message: 'The gate expires before it would escalate.',
        hint: 'Make after_sec less than timeout_sec.',
      });
    }
    if (new Set(options).size < options.length)
      conflicts.push({ setting: 'options', message: 'An option is listed twice.', hint: 'List each once.' });
    return conflicts;
  },
  compile: (config, context) => ({
    type: 'human_gate',
    message: context.template(config.message),
    subject: context.optionalExpression(config.subject),
    approvers: config.approvers ?? [],
    min_approvals: config.min_approvals ?? 1,
    allow_requester: config.allow_requester ?? true,
    timeout_sec: config.timeout_sec,
    options: config.options,
    escalate: config.escalate,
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
