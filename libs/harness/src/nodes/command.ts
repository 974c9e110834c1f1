import { sandboxRequest, taskMode } from '@synod/contracts';
import { z } from 'zod';
import { seconds, templates } from '../fields.ts';
import type { HarnessRole } from '../model.ts';
import { nodeType } from './node-type.ts';

/** No harness names this role. It gives a command's work item what every other has. */
const commandRole: HarnessRole = { key: 'command', capabilities: [], distinct_by: 'agent' };

export const command = nodeType({
  outcomes: ['done'],
  config: z.object({
    run: templates,
    mode: taskMode.optional(),
    sandbox: sandboxRequest.optional(),
    check: z.boolean().optional(),
    timeout_sec: seconds.optional(),
  }),
  compile: ({ run, mode = 'read-only', sandbox, check = true, timeout_sec }, context) => ({
    type: 'command',
    role: commandRole,
    run: run.flatMap((argument) => context.template(String(argument)) ?? []),
    mode,
    sandbox,
    check,
    timeout_sec,
  }),
});
