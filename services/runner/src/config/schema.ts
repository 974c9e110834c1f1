import { z } from 'zod';
import { subagentsConfig } from '../acp/index.ts';
import { agentTypes, executorsConfig, pricesConfig } from '../executors/index.ts';
import { sandboxConfig } from '../sandbox/config.ts';
import { commitsConfig, misnaming, projectConfig } from '../workspace/index.ts';

const DAY_SEC = 86_400;
const word = z.string().regex(/^[^\p{Cc}]{1,100}$/u, 'expected 1 to 100 printable characters');

export const settingsShape = {
  name: word.optional(),
  slots: z.number().int().min(1).max(1000).default(4),
  capabilities: z.array(word).max(200).default([]),
  default_executor: word.optional(),
  task_timeout_sec: z
    .number()
    .positive()
    .max(7 * DAY_SEC)
    .default(1800),
  /** Longer rides out longer outages. Shorter notices a dead runner sooner. */
  lease_sec: z.number().min(1).max(3600).default(20),
  /** With the time to stop an agent, the default stays under the 30 seconds after which Kubernetes kills a pod. */
  drain_sec: z.number().min(0).max(DAY_SEC).default(20),
  allowed_workspaces: z.array(z.string().min(1)).max(100).default([]),
  sandbox: sandboxConfig.prefault({}),
  /** Its container holds nothing but its own token, so it may work where no sandbox can be had. */
  contained: z.boolean().default(false),
  projects: z.record(word, projectConfig).default({}),
  /** For the mirrors of forges' repositories. Less means that more of them are cloned again. */
  cache_bytes: z
    .number()
    .int()
    .min(0)
    .default(20 * 1024 ** 3),
  commits: commitsConfig.default({ name: 'Synod', email: 'synod@localhost' }),
  executors: executorsConfig.default({}),
  prices: pricesConfig.default({}),
  subagents: subagentsConfig.default({}),
  /** Longer spares a caller the wait for an agent to start again. Shorter frees its memory sooner. */
  idle_close_sec: z
    .number()
    .positive()
    .max(7 * DAY_SEC)
    .default(900),
};

export const settingsSchema = z.strictObject(settingsShape).superRefine((settings, context) => {
  const known = [...new Set([...agentTypes, ...Object.keys(settings.executors)])];
  const check = (name: string | undefined, ...path: string[]): void => {
    if (name === undefined || known.includes(name)) return;
    const message = `there is no executor "${name}"; choose from ${known.join(', ')}, or add it under executors`;
    context.addIssue({ code: 'custom', path: [...path, 'default_executor'], message });
  };
  check(settings.default_executor);
  for (const [name, project] of Object.entries(settings.projects)) {
    check(project.default_executor, 'projects', name);
    const message = misnaming(name, project);
    if (message) context.addIssue({ code: 'custom', path: ['projects', name], message });
  }
});

/** A runner's config, with its defaults filled in. */
export type RunnerSettings = z.infer<typeof settingsSchema>;
