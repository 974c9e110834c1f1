import { z } from 'zod';
import { heldRole } from '../fields.ts';
import { roles } from '../identity.ts';
import { operation } from '../operation.ts';
import { workBinding } from '../work-binding.ts';

export const whoami = operation({
  name: 'auth.whoami',
  description: 'Say whom your token stands for: its organisation, principal, roles and groups.',
  toolset: 'admin',
  scope: 'team',
  service: 'gateway',
  roles,
  readOnly: true,
  input: z.strictObject({}),
  output: z.object({
    org: z.string(),
    principal: z.string(),
    roles: z.array(heldRole),
    groups: z.array(z.string()),
    work: workBinding.optional().describe('All that the token may claim, if it is bound.'),
    notice: z.string().optional().describe('Why the token has fewer roles than its user, if it has.'),
  }),
});

export const CLI_SIGN_IN_PATH = '/auth/cli';

/** What a gateway answers there: how `synod login` asks the identity provider for a token. */
export const cliSignIn = z.object({
  issuer: z.url(),
  client_id: z.string(),
  scope: z.string(),
  audience: z.string(),
  resource: z.string().optional(),
});
export type CliSignIn = z.infer<typeof cliSignIn>;
