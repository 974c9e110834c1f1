import type { NativeDeletion } from '@synod/contracts';
import { AgentLink, type AgentPlace, type Setup } from './link.ts';

export async function deleteNatively(
  setup: Setup,
  sessionId: string,
  place: AgentPlace,
): Promise<NativeDeletion> {
  const link = await AgentLink.start(setup, place);
  try {
    const { sessionCapabilities } = await link.initialize();
    if (!sessionCapabilities?.delete) return 'unsupported';
    await link.request('session/delete', { sessionId });
    return setup.quirks.deleteArchives ? 'archived' : 'deleted';
  } finally {
    await link.end();
  }
}
