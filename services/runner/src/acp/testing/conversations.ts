import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { configOf, sessionItem } from '@synod/contracts';
import { ScriptedAgent, script } from '@synod/tests/acp-agent';
import { isRunning } from '@synod/tests/processes';
import { onTestFinished } from 'vitest';
import { findSubagents } from '../subagents.ts';

export const SECRET = 'a-secret-of-the-agent';

/** What the runner would store of a conversation, kept from its events. */
class Observer {
  events = [];
  approvals = [];
  questions = [];
  ends = [];
  #items = new Map();
  #changes = new EventEmitter();

  onEvent = (event) => {
    this.events.push(event);
    if (event.type === 'item') this.#items.set(event.item.id, sessionItem.parse(event.item));
    if (event.type === 'requests') ({ approvals: this.approvals, questions: this.questions } = event);
    if (event.type === 'turn_ended') this.ends.push(event.end);
    if (event.type === 'progress') this.progress = event.progress;
    if (event.type === 'config') this.config = configOf(event.options);
    this.#changes.emit('change');
  };

  items(type) {
    return [...this.#items.values()].filter((item) => !type || item.type === type);
  }

  async until(find) {
    while (!find()) await once(this.#changes, 'change');
    return find();
  }
}

export async function observe(subagent, plan) {
  const seen = new Observer();
  const conversation = await subagent.open({ onEvent: seen.onEvent, ...plan });
  onTestFinished(() => conversation.close());
  let turns = 0;
  const talk = {
    conversation,
    seen,
    start(...steps) {
      turns = seen.ends.length;
      conversation.prompt(typeof steps[0] === 'string' ? steps[0] : script(...steps));
    },
    end: () => seen.until(() => seen.ends[turns]),
    approval: () => seen.until(() => seen.approvals[0]),
    question: () => seen.until(() => seen.questions[0]),
    turn(...steps) {
      talk.start(...steps);
      return talk.end();
    },
    /** Closes it, and gives what it takes to reconnect. */
    async leave() {
      await conversation.close();
      const { config, progress, ends } = seen;
      return { nativeId: conversation.nativeId, config, progress, wasPrompted: ends.length > 0 };
    },
  };
  return talk;
}

/** The scripted agent as the subagent `mine`, with a folder to work in. */
export function scripted(behaviour, config) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'synod-acp-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'work');
  mkdirSync(folder);
  const agent = new ScriptedAgent(root, behaviour);
  const host = { variables: {}, secrets: [] };
  const mine = { ...agent.config, ...config, env: { ...agent.config.env, ...config?.env, MY_KEY: SECRET } };
  const subagent = findSubagents({ host, subagents: { mine } }).get('mine');
  return {
    agent,
    subagent,
    folder,
    open: (plan) => observe(subagent, { folder, ...plan }),
    survivors: () => agent.pids.filter(isRunning),
  };
}
