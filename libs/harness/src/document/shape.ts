import {
  budget,
  type JsonObject,
  jsonObject,
  jsonValue,
  mcpServerName,
  sandboxRequest,
  taskMode,
  teamKey,
  whenFull,
} from '@synod/contracts';
import { z } from 'zod';
import { count, key, labelTemplates, name, names, seats, template } from '../fields.ts';

const toolsPolicy = z.object({
  allow: names.optional(),
  deny: names.optional(),
  require_approval: names.optional(),
});
export type ToolsPolicyDocument = z.infer<typeof toolsPolicy>;

const amount = z.number().min(0).max(1e9);
const tally = z.number().int().min(0);

/** The categories that Synod enforces. */
export const policiesShape = z.object({
  tools: toolsPolicy.optional(),
  budget: budget.optional(),
  context: z
    .object({
      sections: z.array(z.enum(['run_input', 'role', 'predecessors', 'all_steps'])).optional(),
      exclude: names.optional(),
      max_tokens: count.optional(),
    })
    .optional(),
  retry: z
    .object({
      max_attempts: count.max(1000).optional(),
      backoff_sec: z.number().min(0).max(86_400).optional(),
    })
    .optional(),
  models: z.object({ allow: names.min(1) }).optional(),
});
export type PoliciesDocument = z.infer<typeof policiesShape>;

export const roleShape = z.object({
  instructions: z.string().optional(),
  output_schema: jsonObject.optional(),
  capabilities: names.optional(),
  min_instances: seats.optional(),
  distinct_by: z.enum(['agent', 'principal']).optional(),
  reserve: z.object({ tokens: tally.optional(), cost_usd: amount.optional() }).optional(),
  tools: toolsPolicy.optional(),
  executor: z
    .object({
      agent: name,
      model: name.optional(),
      mode: taskMode.optional(),
      sandbox: sandboxRequest.optional(),
      mcp_servers: z.array(mcpServerName).max(20).optional(),
    })
    .optional(),
});
export type RoleDocument = z.infer<typeof roleShape>;

export const nodeShape = z.object({
  type: z.string(),
  role: z.string().optional(),
  config: jsonObject.optional(),
});
export type NodeDocument = z.infer<typeof nodeShape>;

export const edgeShape = z.object({ from: z.string(), to: z.string(), on: z.string().optional() });
export type EdgeDocument = z.infer<typeof edgeShape>;

/** Wherever an id is asked for a key will do, so no key may look like one. */
export const harnessKey = key.refine(
  (text) => !/^harness_[0-9a-f]{24}$/.test(text),
  'must not look like a harness id',
);

const concurrencyShape = z.object({
  key: template.optional(),
  limit: count.max(10_000).optional(),
  when_full: whenFull.optional(),
});

export const documentShape = z.object({
  key: harnessKey,
  name: name.optional(),
  description: z.string().max(10_000).optional(),
  team: teamKey.optional(),
  input_schema: jsonObject.optional(),
  output_schema: jsonObject.optional(),
  concurrency: concurrencyShape.optional(),
  labels: labelTemplates.optional(),
  roles: jsonObject,
  nodes: jsonObject,
  edges: z.array(jsonValue),
  policies: jsonObject.optional(),
});

/** A document in its normal form, each of whose parts has its right shape. Its graph may be anything. */
export type HarnessDocument = {
  key: string;
  name?: string;
  description?: string;
  team?: string;
  input_schema?: JsonObject;
  output_schema?: JsonObject;
  concurrency?: z.infer<typeof concurrencyShape>;
  labels?: Record<string, string | number | boolean>;
  roles: Record<string, RoleDocument>;
  nodes: Record<string, NodeDocument>;
  edges: EdgeDocument[];
  policies?: PoliciesDocument & JsonObject;
};
