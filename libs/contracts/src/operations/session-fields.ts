import { id } from '../fields.ts';
import { DEFAULT_WAIT_MS } from '../limits.ts';

export const ofSessions = {
  toolset: 'sessions',
  scope: 'team',
  service: 'orchestrator',
  roles: ['delegate'],
} as const;
export const sessionId = id.describe('From session.open or session.list.');
export const waitsUnlessTold = ({ wait_ms }: { wait_ms?: number }): number => wait_ms ?? DEFAULT_WAIT_MS;

/** What a call can meet that has to start the agent. */
export const startRefusals = [
  'runner.unavailable',
  'executor.unavailable',
  'workspace.not_allowed',
  'agent.not_logged_in',
  'agent.unresponsive',
  'agent.protocol_error',
  'agent.failed',
] as const;
