import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import type { NativeDeletion } from '@synod/contracts';
import { AgentLink, type Setup } from './link.ts';

export async function deleteNatively(
  setup: Setup,
  sessionId: string,
  folder: string,
): Promise<NativeDeletion> {
  // A session outlives its folder.
  const link = await AgentLink.start(setup, { folder: existsSync(folder) ? folder : tmpdir() });
  try {
    const { sessionCapabilities } = await link.initialize();
    if (!sessionCapabilities?.delete) return 'unsupported';
    await link.request('session/delete', { sessionId });
    return setup.quirks.deleteArchives ? 'archived' : 'deleted';
  } finally {
    await link.end();
  }
}
