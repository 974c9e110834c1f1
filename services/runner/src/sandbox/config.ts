import { type SandboxMode, sandboxMode, sandboxModes } from '@synod/contracts';
import { z } from 'zod';

const HOST = /^(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:.]+\])(?::[1-9]\d{0,4})?$/i;

const host = z
  .string()
  .max(300)
  .refine((text) => HOST.test(text) && URL.canParse(`http://${text.replace('*', 'any')}`), {
    error:
      'expected a host without a scheme or a path, such as example.com, "*.example.com" or 127.0.0.1:4873',
  });
const paths = z
  .array(z.string().regex(/^[^\0*]+$/, 'expected a path, without wildcards'))
  .max(200)
  .default([]);

/** The `sandbox` of a runner's config, or of one of its projects. A mode alone may stand for it. */
export const sandboxConfig = z.preprocess(
  (written) => (typeof written === 'string' ? { mode: written } : written),
  z.strictObject(
    {
      /** Left out, it is `basic`, and a machine that cannot give that refuses work but starts. */
      mode: sandboxMode.optional(),
      allow_hosts: z.array(host).max(1000).default([]),
      allow_read: paths,
      allow_write: paths,
    },
    {
      error: ({ code }) =>
        code === 'invalid_type' ? 'expected off, basic, strict or a map with a mode' : undefined,
    },
  ),
);
export type SandboxConfig = z.infer<typeof sandboxConfig>;

export function strictest(first: SandboxMode, ...others: (SandboxMode | undefined)[]): SandboxMode {
  return sandboxModes.findLast((mode) => mode === first || others.includes(mode)) ?? first;
}

/** Lists of hosts that look like a limit and are none, since only `strict` closes the network. */
export function unenforcedHosts({
  sandbox,
  projects,
}: {
  sandbox: SandboxConfig;
  projects: Record<string, { sandbox?: SandboxConfig }>;
}): { message: string; hint: string }[] {
  if (sandbox.mode === 'strict') return [];
  const own = Object.entries(projects).flatMap(([name, project]) =>
    project.sandbox ? [{ path: `projects.${name}.sandbox`, ...project.sandbox }] : [],
  );
  // A strict project adds the runner's hosts to its own.
  const lists = own.some(({ mode }) => mode === 'strict') ? own : [{ path: 'sandbox', ...sandbox }, ...own];
  return lists
    .filter(({ mode, allow_hosts }) => mode !== 'strict' && allow_hosts.length > 0)
    .map(({ path }) => ({
      message: `${path}.allow_hosts limits nothing: agents reach every host unless the mode is strict.`,
      hint: `Set ${path}.mode to strict, or remove the list.`,
    }));
}
