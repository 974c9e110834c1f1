import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getSessionStatus, openSession, promptSession, snapshotSessions } from '@synod/contracts';
import { beforeAll, expect } from 'vitest';
import { type Behaviour, ScriptedAgent, type Step, script } from '../../acp-agent/index.ts';
import { isRunning, PATIENTLY } from './tasks.ts';

/** Scripted agents by name, and the `subagents` of a runner's config that has them. They last for the suite. */
export function scriptedAgents<Name extends string>(behaviours: Record<Name, Behaviour>) {
  const folder = mkdtempSync(join(tmpdir(), 'synod-agents-'));
  // This runs after every `afterAll`, and so once the suite's runners and their agents have stopped writing there.
  beforeAll(() => () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const entries = Object.entries<Behaviour>(behaviours).map(
    ([name, behaviour]) => [name, new ScriptedAgent(folder, behaviour)] as const,
  );
  return {
    agents: Object.fromEntries(entries) as Record<Name, ScriptedAgent>,
    subagents: Object.fromEntries(entries.map(([name, { config }]) => [name, config])),
  };
}

/** Opens a session, and gives it with its calls. */
export async function converse(client, args) {
  const opened = await client.call(openSession, args);
  const { session } = opened;
  const call = (op, more = {}) => client.call(op, { session, ...more });
  return {
    ...opened,
    call,
    prompt: (...steps: Step[]) => call(promptSession, { text: script(...steps) }),
    start: (...steps: Step[]) => call(promptSession, { text: script(...steps), wait_ms: 0 }),
    status: (wait_ms = 0) => call(getSessionStatus, { wait_ms }),
    items: async (more = {}) => (await call(snapshotSessions, more)).sessions[0].items,
    until: (expected) => expect.poll(() => call(getSessionStatus), PATIENTLY).toMatchObject(expected),
  };
}

export const noneLeft = (pids: number[]) => expect.poll(() => pids.filter(isRunning), PATIENTLY).toEqual([]);
