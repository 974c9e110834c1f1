import { z } from 'zod';

export const connectionTypes = ['http', 'slack', 'github', 'gitlab', 'gitea'] as const;
export type ConnectionType = (typeof connectionTypes)[number];

export const connectionKey = z
  .string()
  .regex(/^[a-z0-9][\w-]{0,63}$/i, 'must be 1 to 64 letters, digits, hyphens or underscores');

/** It is a file's name, so it has no separator, and no leading dot as `..` and Kubernetes's own entries have. */
export const SECRET_NAME = /^\w[\w.-]{0,127}$/;
export const SECRET_NAME_RULE =
  'must be the name of a secret, not its value: up to 128 letters, digits, underscores, hyphens or dots, starting with neither of the last two';
export const secretName = z.string().regex(SECRET_NAME, SECRET_NAME_RULE);

/** A token, as HTTP defines it. */
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,128}$/;

/** The client sets these itself: they frame the message, or say whom it is for. */
export function isReservedHeader(name: string): boolean {
  return /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer|accept-encoding|proxy-.*)$/i.test(
    name,
  );
}

/** A connection as it is stored. `secret` is a name. */
export const connection = z.object({
  key: z.string(),
  type: z.enum(connectionTypes),
  url: z.string().nullable(),
  secret: z.string().nullable(),
  auth_header: z.string().nullable(),
  team: z.string().nullable(),
  harnesses: z.array(z.string()),
  max_calls_per_min: z.number().nullable(),
  app_id: z.string().nullable(),
  poll_sec: z.number().nullable(),
});
export type Connection = z.infer<typeof connection>;

/** The run that wants to use a connection, as far as that decides whether it may. */
export interface ConnectionUser {
  harness_key: string;
  /** Whether an approver published the run's version. */
  by_approver: boolean;
  team: string | null;
}
