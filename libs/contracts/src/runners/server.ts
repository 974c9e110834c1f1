import { z } from 'zod';
import { time } from '../fields.ts';
import { operation } from '../operation.ts';
import { runnerProfile } from './profile.ts';
import { runnerState } from './queries.ts';

const runnerStatus = z.object({
  ...runnerProfile.omit({ slots: true }).shape,
  ...runnerState.partial().shape,
  responding: z.boolean().describe('If false, only what it registered is shown.'),
  last_seen_at: time,
  queue: z.array(z.string()).describe('The queued tasks that it could take, oldest first.'),
});
export type RunnerStatus = z.infer<typeof runnerStatus>;

const offlineRunner = runnerStatus.pick({
  runner_id: true,
  name: true,
  version: true,
  executors: true,
  projects: true,
  last_seen_at: true,
});
export type OfflineRunner = z.infer<typeof offlineRunner>;

export const getServerStatus = operation({
  name: 'get_server_status',
  description:
    'See which Synod this is and what is up: its version, backing, settings and services, and each runner with its agents, loaded settings, slots, queue and held workspaces. Use it when a task does not start or a config change seems to have no effect.',
  toolset: 'tasks',
  scope: 'team',
  service: 'gateway',
  roles: ['delegate'],
  readOnly: true,
  input: z.strictObject({}),
  output: z.object({
    version: z.string(),
    commit: z.string().nullable(),
    install_path: z.string().nullable(),
    backing: z.enum(['embedded', 'cluster']).nullable(),
    data_dir: z.string().nullable(),
    settings: z.object({ max_wait_ms: z.number() }).describe("The answering gateway's settings."),
    services: z.array(z.object({ name: z.string(), live: z.boolean() })),
    runners: z.array(runnerStatus),
    offline_runners: z
      .array(offlineRunner)
      .describe('The latest 100 that went silent in the last day without signing off.'),
  }),
});
