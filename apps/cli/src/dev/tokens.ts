import { SynodClient } from '@synod/client';
import { createToken, isRefusal, listRuns, type Role } from '@synod/contracts';
import { type DataFolder, randomSecret } from '../local/data-folder.ts';

const localRoles = {
  /** Neither `admin` nor `approver`, so that an agent cannot pass its own gates. */
  agent: ['builder', 'operator', 'worker', 'delegate'],
  runner: ['runner'],
  /** A person's, who must see every agent's tasks. Unlike the first admin's, it can be revoked. */
  console: ['admin'],
} satisfies Record<string, Role[]>;

export async function keptAdminToken(folder: DataFolder): Promise<string> {
  const kept = await folder.read('admin-token');
  if (kept) return kept;
  const token = randomSecret();
  await folder.write('admin-token', token);
  return token;
}

async function isAccepted(url: string, token: string): Promise<boolean> {
  try {
    await new SynodClient({ url, token }).call(listRuns, { limit: 1 });
    return true;
  } catch (error) {
    if (isRefusal(error, 'auth.required', 'auth.forbidden')) return error.code === 'auth.forbidden';
    throw error;
  }
}

/** The same token at every start, so that a connected agent stays connected; a new one once it is revoked. */
export async function keptToken(
  holder: keyof typeof localRoles,
  folder: DataFolder,
  url: string,
  admin: SynodClient,
): Promise<string> {
  const kept = await folder.read(`${holder}-token`);
  if (kept && (await isAccepted(url, kept))) return kept;
  const { token } = await admin.call(createToken, { name: `local-${holder}`, roles: localRoles[holder] });
  await folder.write(`${holder}-token`, token);
  return token;
}
