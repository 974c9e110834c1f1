// Plain JavaScript without the SDK, so that it starts at once and can break the protocol.
import { randomUUID } from 'node:crypto';
import { nameProcess } from '../../support/processes.mjs';
import { say, take, update } from './steps.mjs';
import { forget, note, savedPrompts, savePrompts } from './store.mjs';
import { Answer, serve } from './wire.mjs';

const CHOICES = { mode: ['ask', 'auto'], model: ['small', 'large'] };
const USAGE = { inputTokens: 100, outputTokens: 10, totalTokens: 110 };

const behaviour = JSON.parse(process.argv[3]);
const { at = {}, scripts = {}, can = ['load', 'resume', 'close', 'delete'] } = behaviour;
/** A process holds one session. */
const session = { cwd: process.cwd(), prompts: [], config: { mode: 'ask', model: 'small', fast: false } };

function offers() {
  const { mode, model, fast } = session.config;
  const choices = (id, key) => CHOICES[id].map((name) => ({ [key]: name, name }));
  if (behaviour.isOlder) {
    return {
      modes: { currentModeId: mode, availableModes: choices('mode', 'id') },
      models: { currentModelId: model, availableModels: choices('model', 'modelId') },
    };
  }
  const select = (id, name) => ({ id, name, category: id, type: 'select', options: choices(id, 'value') });
  return {
    configOptions: [
      { ...select('mode', 'Mode'), currentValue: mode },
      { ...select('model', 'Model'), currentValue: model },
      { id: 'fast', name: 'Fast', type: 'boolean', currentValue: fast },
    ],
  };
}

function set(configId, value) {
  session.config[configId] = value;
  return behaviour.isOlder ? {} : offers();
}

function resume({ sessionId }) {
  const prompts = savedPrompts(sessionId);
  if (!prompts) throw new Answer({ error: { code: -32002, message: 'There is no such session' } });
  Object.assign(session, { sessionId, prompts });
  return offers();
}

function stepsFor(text) {
  if (Object.hasOwn(scripts, text)) return scripts[text];
  return text.startsWith('[{') ? JSON.parse(text) : [{ say: `You said: ${text}` }];
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: can.includes('load'),
      sessionCapabilities: Object.fromEntries(can.filter((one) => one !== 'load').map((one) => [one, {}])),
    },
  }),
  'session/new'() {
    session.sessionId = randomUUID();
    const availableCommands = [{ name: 'review', description: 'Review the changes' }];
    setImmediate(() => update(session, { sessionUpdate: 'available_commands_update', availableCommands }));
    return { sessionId: session.sessionId, ...offers() };
  },
  'session/resume': resume,
  'session/load'(params) {
    const answer = resume(params);
    for (const prompt of session.prompts) say(session, `Replayed: ${prompt}`);
    return answer;
  },
  'session/set_config_option': ({ configId, value }) => set(configId, value),
  'session/set_mode': ({ modeId }) => set('mode', modeId),
  'session/set_model': ({ modelId }) => set('model', modelId),
  async 'session/prompt'({ prompt: [{ text }] }) {
    session.prompts.push(text);
    savePrompts(session.sessionId, session.prompts);
    session.isInTurn = true;
    try {
      await take(session, stepsFor(text));
      return { stopReason: session.isCancelled ? 'cancelled' : 'end_turn', usage: USAGE };
    } finally {
      Object.assign(session, { isInTurn: false, isCancelled: false });
    }
  },
  'session/cancel'() {
    session.isCancelled = session.isInTurn;
  },
  'session/close'() {},
  'session/delete': ({ sessionId }) => forget(sessionId),
};

note('pids', nameProcess(process.pid));
serve(async (method, params) => {
  if (at[method]) await take(session, at[method]);
  if (!methods[method]) throw new Answer({ error: { code: -32601, message: 'Method not found' } });
  return methods[method](params);
});
