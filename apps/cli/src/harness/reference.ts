import { getHarness, notFound } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError } from '../command-error.ts';

export type VersionChoice = { harness_id: string } | { version_id: string };

const VERSION_ID = /^version_[0-9a-f]{24}_\d+$/;

/** The arguments that name a version, for a key, a harness's id, `KEY@NUMBER` or a version's id. */
export async function chooseVersion(context: Context, reference: string): Promise<VersionChoice> {
  if (VERSION_ID.test(reference)) return { version_id: reference };
  const [, harness_id, number] = /^(.+)@v?(\d+)$/.exec(reference) ?? [];
  if (!harness_id) return { harness_id: reference };
  const { versions } = await context.call(getHarness, { harness_id });
  const found = versions.find(({ version }) => version === Number(number));
  if (found) return { version_id: found.version_id };
  const newest = versions.at(-1);
  throw notFound('version', reference, newest ? `The newest is ${newest.version}.` : 'It has none yet.');
}

/** For what cannot be undone, a key alone will not do: the version that it stands for may have just changed. */
export async function namedVersion(context: Context, reference: string): Promise<{ version_id: string }> {
  const choice = await chooseVersion(context, reference);
  if ('version_id' in choice) return choice;
  const [key] = reference.split('@');
  throw new CommandError(`Name one version, as ${key}@NUMBER. synod harness versions lists them.`);
}
