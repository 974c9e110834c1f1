import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { limits, ORG_PATTERN, SECRET_NAME, SECRET_NAME_RULE } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { readText } from '../client/files.ts';
import { CommandError, exitCodes, messageOf } from '../command-error.ts';
import { secretsDirOf } from '../host/connector-options.ts';
import { defaultDataOf } from '../invocation.ts';
import { readSettings } from '../settings.ts';

export async function set(
  context: Context,
  name: string,
  { org, data }: { org: string; data?: string },
): Promise<void> {
  const { invocation } = context;
  if (!SECRET_NAME.test(name)) throw new CommandError(`The name ${SECRET_NAME_RULE}.`, exitCodes.usage);
  if (!ORG_PATTERN.test(org))
    throw new CommandError('--org must be 1 to 63 lower-case letters, digits or hyphens.', exitCodes.usage);
  const settings = readSettings(invocation.variables);
  const folder = join(secretsDirOf(settings, data ?? defaultDataOf(invocation)), org);

  const value = await readText(invocation, '-');
  if (value.trim() === '')
    throw new CommandError('stdin is empty, so nothing was written. Pipe the value in.');
  if (Buffer.byteLength(value) > limits.secret_bytes.max)
    throw new CommandError(`A secret may have ${limits.secret_bytes.max} bytes at most.`);

  // The connector may read it at any moment, so it is replaced whole. No secret's name starts with a dot.
  const [draft, path] = [join(folder, `.${randomUUID()}`), join(folder, name)];
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, value, { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new CommandError(`Cannot write ${path}. ${messageOf(error)}`);
  }
  context.out.print([`Wrote ${path}.`]);
  if (settings.SYNOD_URL && !settings.SYNOD_SECRETS_DIR && !data)
    context.warn('The secret is on this machine only. A server at SYNOD_URL may read another folder.');
}
