import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { nameProcess } from '../../support/processes.mjs';
import { note } from './store.mjs';
import { Answer, request, send } from './wire.mjs';

const COLOUR = {
  type: 'object',
  properties: { colour: { type: 'string', title: 'Colour', enum: ['red', 'blue'] } },
  required: ['colour'],
};
// The lasting choices come first, for a client that would go by position.
const OPTIONS = [
  { optionId: 'always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'never', name: 'Never allow', kind: 'reject_always' },
  { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
  { optionId: 'no', name: 'Reject', kind: 'reject_once' },
];
let callCount = 0;

export function update({ sessionId }, fields) {
  send({ method: 'session/update', params: { sessionId, update: fields } });
}

export function say(session, text, sessionUpdate = 'agent_message_chunk') {
  update(session, { sessionUpdate, content: { type: 'text', text } });
}

function startCall(session, fields) {
  const toolCallId = `call-${++callCount}`;
  update(session, { sessionUpdate: 'tool_call', toolCallId, status: 'pending', ...fields });
  return toolCallId;
}

/** Its request names only the call, as some agents' do. A lasting choice is written into the folder. */
async function mayCall({ sessionId, cwd, config }, toolCallId) {
  if (config.mode === 'auto') return true;
  const params = { sessionId, toolCall: { toolCallId }, options: OPTIONS };
  const { optionId } = (await request('session/request_permission', params)).result.outcome;
  if (optionId === 'always' || optionId === 'never') writeFileSync(resolve(cwd, '.lasting-rule'), optionId);
  return optionId === 'yes' || optionId === 'always';
}

async function callWithApproval(session, fields, act) {
  const toolCallId = startCall(session, fields);
  const outcome = (await mayCall(session, toolCallId))
    ? { status: 'completed', rawOutput: act() }
    : { status: 'failed' };
  update(session, { sessionUpdate: 'tool_call_update', toolCallId, ...outcome });
}

async function waitUntil(condition) {
  while (!condition()) await delay(10);
}

function answerWith(fields) {
  throw new Answer(fields);
}

/** By a step's first field. `Step` in ../index.ts says what each does. */
const actions = {
  say(session, step) {
    for (const text of [step.say].flat()) say(session, text);
  },
  think: (session, { think }) => say(session, think, 'agent_thought_chunk'),
  plan(session, { plan }) {
    const entries = plan.map((content) => ({ content, status: 'pending', priority: 'medium' }));
    update(session, { sessionUpdate: 'plan', entries });
  },
  chunks(session, { chunks }) {
    for (let at = 0; at < chunks; at++) say(session, 'word ');
  },
  calls(session, { calls }) {
    for (let at = 0; at < calls; at++) {
      const title = `Read file-${at}.txt`;
      startCall(session, { title, kind: 'read', status: 'completed', rawInput: { at }, rawOutput: 'Text.' });
    }
  },
  write(session, { write, content }) {
    const path = resolve(session.cwd, write);
    const oldText = existsSync(path) ? readFileSync(path, 'utf8') : null;
    const diff = { type: 'diff', path, oldText, newText: content };
    const call = { title: `Write ${write}`, kind: 'edit', rawInput: { path, content }, content: [diff] };
    return callWithApproval(session, call, () => writeFileSync(path, content));
  },
  run: (session, { run }) =>
    callWithApproval(
      session,
      { title: run, kind: 'execute', rawInput: { command: run } },
      () => `Ran ${run}`,
    ),
  ask: (session, { ask, schema = COLOUR }) =>
    actions.request(session, {
      request: 'elicitation/create',
      params: { mode: 'form', message: ask, requestedSchema: schema },
    }),
  evaluate(session, { evaluate }) {
    const modules = ['fs', 'child_process'];
    say(session, new Function(...modules, `return ${evaluate}`)(...modules.map(process.getBuiltinModule)));
  },
  tell: (session, { tell }) => say(session, JSON.stringify(session[tell])),
  update: (session, step) => update(session, step.update),
  async request(session, step) {
    const { result, error } = await request(step.request, { sessionId: session.sessionId, ...step.params });
    say(session, JSON.stringify(result ?? error));
  },
  together: (session, { together }) => Promise.all(together.map((step) => take(session, [step]))),
  afterTurn(session, { afterTurn }) {
    void waitUntil(() => !session.isInTurn).then(() => take(session, afterTurn));
  },
  wait: (session, { wait }) => waitUntil(() => wait === 'cancel' && session.isCancelled),
  waitForFile: (session, { waitForFile }) =>
    waitUntil(() => session.isCancelled || existsSync(resolve(session.cwd, waitForFile))),
  print: (_session, { print, times = 1 }) => process.stdout.write(print.repeat(times)),
  leaveChild() {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120_000)'], { detached: true });
    note('pids', nameProcess(child.pid));
  },
  exit: (_session, { exit, stderr = '' }) =>
    new Promise(() => process.stdout.write('', () => process.stderr.write(stderr, () => process.exit(exit)))),
  error: (_session, step) => answerWith(step),
  result: (_session, step) => answerWith(step),
  stop: (_session, { stop }) => answerWith({ result: { stopReason: stop } }),
};

export async function take(session, steps) {
  for (const step of steps) {
    if (session.isCancelled) return;
    await actions[Object.keys(step)[0]](session, step);
  }
}
