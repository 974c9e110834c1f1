import type { AgentCapabilities } from '@agentclientprotocol/sdk';
import { isRefusal, type JsonObject, limits } from '@synod/contracts';
import { text } from '../executors/fields.ts';
import type { AgentLink } from './link.ts';
import type { ConversationPlan } from './plan.ts';

/** The agent's session that a link is attached to. */
export interface Attachment {
  sessionId: string;
  /** The answer that opened it, which lists its config options. */
  answer: JsonObject;
  isNew: boolean;
  canClose: boolean;
  /** The role, if the agent has yet to hear of it. */
  untoldRole?: string;
}

function reconnectMethod({ sessionCapabilities, loadSession }: AgentCapabilities): string | undefined {
  // Resuming spares the replay of the history.
  if (sessionCapabilities?.resume) return 'session/resume';
  return loadSession ? 'session/load' : undefined;
}

/** Greets the agent, and starts a session or takes up the earlier one. */
export async function attach(link: AgentLink, plan: ConversationPlan, role?: string): Promise<Attachment> {
  const { folder, earlier } = plan;
  const capabilities = await link.initialize();
  const { systemPrompt, close } = capabilities.sessionCapabilities ?? {};
  const params = {
    cwd: folder,
    mcpServers: [],
    ...(role &&
      systemPrompt && { systemPrompt: { mode: 'append', content: [{ type: 'text', text: role }] } }),
  };
  const canClose = Boolean(close);

  if (earlier) {
    const sessionId = earlier.nativeId;
    const method = reconnectMethod(capabilities);
    try {
      if (!method) throw link.faults.reported('session/load', 'It cannot take up an earlier session.');
      return {
        sessionId,
        answer: await link.request(method, { ...params, sessionId }),
        isNew: false,
        canClose,
      };
    } catch (error) {
      if (earlier.wasPrompted || !link.isOpen || !isRefusal(error, 'agent.failed')) throw error;
    }
  }
  const answer = await link.request('session/new', params);
  const sessionId =
    text(answer.sessionId) ?? (await link.fail('an answer to session/new without a sessionId'));
  const { max } = limits.agent_session_id_chars;
  if (sessionId.length > max) await link.fail(`a sessionId of more than ${max} characters`);
  return { sessionId, answer, isNew: true, canClose, untoldRole: systemPrompt ? undefined : role };
}
