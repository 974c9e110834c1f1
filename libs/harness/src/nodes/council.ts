import { z } from 'zod';
import { count, key, seats, seconds } from '../fields.ts';
import type { CouncilWork, SeatedWork } from '../model.ts';
import { type Conflict, type NodeContext, nodeType } from './node-type.ts';
import { agentWork, workConfig } from './work.ts';

const councilConfig = workConfig.extend({
  deliberation_key: key.optional(),
  anonymous: z.boolean().optional(),
});

const seatedConfig = councilConfig.extend({
  min_instances: seats.optional(),
  deadline_sec: seconds.optional(),
});

function councilWork(config: z.infer<typeof councilConfig>, context: NodeContext): CouncilWork {
  return {
    ...agentWork(config, context),
    deliberation: config.deliberation_key ?? `node:${context.key}`,
    anonymous: config.anonymous ?? true,
  };
}

function seatedWork(config: z.infer<typeof seatedConfig>, context: NodeContext): SeatedWork {
  return {
    ...councilWork(config, context),
    seats: config.min_instances ?? context.roleSeats,
    deadline_sec: config.deadline_sec,
  };
}

export const debate = nodeType({
  outcomes: ['done'],
  config: seatedConfig.extend({ max_rounds: count.optional() }),
  needsRole: () => true,
  compile: (config, context) => ({
    type: 'debate',
    ...seatedWork(config, context),
    max_rounds: config.max_rounds ?? 1,
  }),
});

export const vote = nodeType({
  outcomes: ['decided', 'undecided', 'no_quorum'],
  config: seatedConfig.extend({
    rule: z.enum(['plurality', 'majority', 'supermajority', 'unanimous', 'approval', 'ranked']).optional(),
    threshold: z.number().min(0.5).max(1).optional(),
    quorum: count.optional(),
    self_vote: z.boolean().optional(),
  }),
  needsRole: () => true,
  conflicts({ rule, threshold, quorum = 0, min_instances }, roleSeats) {
    const conflicts: Conflict[] = [];
    const voters = min_instances ?? roleSeats;
    if (threshold !== undefined && rule !== 'supermajority') {
      conflicts.push({
        setting: 'threshold',
        message: 'threshold has no effect under this rule.',
        hint: 'Set rule to supermajority, or remove threshold.',
      });
    }
    if (voters !== undefined && quorum > voters) {
      conflicts.push({
        setting: 'quorum',
        message: `A quorum of ${quorum} can never be met when min_instances is ${voters}.`,
        hint: 'Lower quorum, which is a number of seats, or raise min_instances.',
      });
    }
    return conflicts;
  },
  compile(config, context) {
    const work = seatedWork(config, context);
    const {
      rule = 'majority',
      threshold,
      quorum = Math.floor(work.seats / 2) + 1,
      self_vote = true,
    } = config;
    return { type: 'vote', ...work, rule, threshold, quorum, self_vote };
  },
});

export const judge = nodeType({
  outcomes: ['done'],
  config: councilConfig.extend({ allow_authors: z.boolean().optional() }),
  needsRole: () => true,
  compile: (config, context) => ({
    type: 'judge',
    ...councilWork(config, context),
    allow_authors: config.allow_authors ?? false,
  }),
});
