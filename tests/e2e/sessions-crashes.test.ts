import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  answerQuestion,
  approveToolCall,
  closeSession,
  deleteSession,
  getServerStatus,
  limits,
  openSession,
  setSessionConfig,
} from '@synod/contracts';
import { MongoClient } from 'mongodb';
import { beforeAll, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal, type TestRunner } from '../support/index.ts';
import { pidOf } from '../support/processes.mjs';
import { converse, noneLeft, scriptedAgents } from './steps/sessions.ts';
import { PATIENTLY, SHORT_SEC } from './steps/tasks.ts';

/** Opens a session on the large model, and leaves it waiting for an approval. */
async function asking(client) {
  const chat = await converse(client, { subagent: 'agent', project: 'shop' });
  await chat.call(setSessionConfig, { config_id: 'model', value: 'large' });
  expect((await chat.prompt({ say: 'Before.' }, { run: 'ls' })).status).toBe('approval_needed');
  return chat;
}

async function expectCutOff(chat, close_reason, code) {
  await chat.until({ state: 'CLOSED' });
  expect(await chat.status()).toMatchObject({
    close_reason,
    approvals: [],
    error: { code },
    turn: { status: 'done', outcome: 'error', error: { code } },
  });
  expect(await chat.items()).toMatchObject([
    { type: 'prompt' },
    { text: 'Before.' },
    { type: 'tool_call', status: 'failed' },
    { type: 'approval', status: 'cancelled' },
  ]);
}

async function expectReconnects(chat) {
  expect((await chat.call(openSession)).state).toBe('IDLE');
  expect(JSON.parse((await chat.prompt({ tell: 'config' })).output).model).toBe('large');
  expect((await chat.prompt({ tell: 'prompts' })).output).toContain('Before.');
}

/** The collections of a deployment's database, or else the files of its home folder, that hold a text. */
async function placesHolding(text, { SYNOD_MONGODB_URL, HOME }) {
  if (!SYNOD_MONGODB_URL) {
    const files = readdirSync(HOME, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    return files
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => readFileSync(path).includes(text));
  }
  const client = await MongoClient.connect(SYNOD_MONGODB_URL);
  try {
    const holding = (await client.db().collections()).map(async (collection) => {
      const documents = await collection.find({}, { raw: true }).toArray();
      return Buffer.concat(documents).includes(text) ? [collection.collectionName] : [];
    });
    return (await Promise.all(holding)).flat();
  } finally {
    await client.close();
  }
}

describeOnBothBackings(
  'a session',
  (synod) => {
    const { agents, subagents } = scriptedAgents({ agent: {} });
    let runner: TestRunner;

    beforeAll(async () => {
      runner = await synod.runner({ config: { subagents, lease_sec: 600, drain_sec: 0 } });
    });

    /** A runner and a delegate in an organisation of their own. */
    const apart = (org, config) =>
      Promise.all([
        synod.runner({ org, config: { subagents, ...config } }),
        synod.client({ roles: ['delegate'], org }),
      ]);

    test('whose agent is killed says so, keeps its transcript and reconnects', async () => {
      const chat = await asking(synod.admin);
      process.kill(pidOf(agents.agent.pids.at(-1)), 'SIGKILL');
      await expectCutOff(chat, 'failed', 'agent.failed');
      await expectReconnects(chat);
    });

    test('whose runner is shut down says so, and reconnects once that is back', async () => {
      const chat = await asking(synod.admin);
      await runner.process.stop('SIGTERM');
      await expectCutOff(chat, 'runner_stopped', 'runner.unavailable');
      await expectRefusal(chat.call(openSession), 'runner.unavailable');
      await runner.process.start();
      await expectReconnects(chat);
    });

    test('goes on with its turn when every service is killed and comes back within the lease', async () => {
      const chat = await asking(synod.admin);
      await synod.killAll();
      await synod.restart();
      const [{ approval_id }] = (await chat.status()).approvals;
      expect(await chat.call(approveToolCall, { approval_id })).toMatchObject({ outcome: 'done' });
      // Over NATS, a wait for errands stays with the dead gateway until that is missed.
      await expect
        .poll(async () => (await synod.admin.call(getServerStatus, {})).runners, PATIENTLY)
        .toContainEqual(expect.objectContaining({ name: 'test-runner', responding: true }));
    });

    test('is closed as soon as its killed runner is back, long before its lease runs out', async () => {
      const chat = await asking(synod.admin);
      await runner.process.stop('SIGKILL');
      await noneLeft(agents.agent.pids);
      await runner.process.start();
      expect((await chat.status()).state).toBe('CLOSED');
      await expectCutOff(chat, 'runner_lost', 'runner.unavailable');
      await expectReconnects(chat);
    });

    test('leaves nothing that was said in the store once it is deleted', async () => {
      const words = 'a-confidential-matter';
      const chat = await converse(synod.admin, { subagent: 'agent', project: 'shop' });
      const title = { update: { sessionUpdate: 'session_info_update', title: words } };
      const schema = { properties: { text: { type: 'string' } } };
      const { question } = await chat.prompt(title, { ask: words, schema }, { run: words });
      await chat.call(answerQuestion, { question_id: question.question_id, content: { text: words } });
      const { variables } = synod.processes()[0].command;
      expect(await placesHolding(words, variables)).not.toEqual([]);
      await chat.call(deleteSession);
      expect(await placesHolding(words, variables)).toEqual([]);
    });

    test('whose runner is killed closes when its lease runs out', async () => {
      const [doomed, delegate] = await apart('killed', { lease_sec: SHORT_SEC });
      const chat = await asking(delegate);
      await doomed.process.stop('SIGKILL');
      await noneLeft(agents.agent.pids.slice(-1));
      await expectCutOff(chat, 'runner_lost', 'runner.unavailable');
    });

    test('reconnects on another runner only if that has the same name', async () => {
      const [first, delegate] = await apart('moved', { name: 'pod' });
      const chat = await converse(delegate, { subagent: 'agent', project: 'shop' });
      await chat.prompt({ say: 'Before.' });
      await first.process.stop('SIGTERM');
      const projects = { shop: { workspace: join(first.root, 'shop') } };
      await apart('moved', { name: 'other', projects });
      await expectRefusal(chat.call(openSession), 'runner.unavailable');
      await apart('moved', { name: 'pod', projects });
      expect((await chat.prompt({ tell: 'prompts' })).output).toContain('Before.');
    });

    test('is refused while its runner has as many as it may', async () => {
      const mute = { command: ['sh', '-c', 'while read line; do :; done'], answer_timeout_sec: 600 };
      const [, delegate] = await apart('full', {
        subagents: { ...subagents, mute },
        lease_sec: 600,
        sandbox: 'off',
      });
      const held = async () => (await delegate.call(getServerStatus, {})).runners[0].sessions;
      const { max } = limits.runner_sessions;
      for (let count = 0; count < max; count++)
        await delegate.call(openSession, { subagent: 'mute', project: 'shop', wait_ms: 0 });
      await expect.poll(held, PATIENTLY).toHaveLength(max);
      const [session] = await held();
      const another = () => delegate.call(openSession, { subagent: 'agent', project: 'shop' });
      await expectRefusal(another(), 'limit.exceeded');

      await delegate.call(closeSession, { session });
      await expect.poll(held, PATIENTLY).toHaveLength(max - 1);
      expect((await another()).state).toBe('IDLE');
    });

    test('closes when idle, and is woken by a prompt or a change of config', async () => {
      const [, delegate] = await apart('idle', { idle_close_sec: 0.2 });
      const chat = await converse(delegate, { subagent: 'agent', project: 'shop' });
      await chat.until({ state: 'CLOSED', close_reason: 'idle', error: null });
      await chat.call(setSessionConfig, { config_id: 'mode', value: 'auto' });
      await chat.until({ state: 'CLOSED', config: { mode: 'auto' } });
      expect(JSON.parse((await chat.prompt({ tell: 'config' })).output).mode).toBe('auto');
    });
  },
  { private: true },
);
