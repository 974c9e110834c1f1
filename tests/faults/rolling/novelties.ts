import { SynodClient } from '@synod/client';
import { createToken, isRefusal, type JsonObject } from '@synod/contracts';
import { breaking, type Violation } from '../trial/rules.ts';
import type { Releases } from './releases.ts';

type Call = (operation: string, args?: object, token?: string) => Promise<JsonObject>;

interface Novelty {
  what: string;
  /** The code that an old gateway answers with, or `ok`. */
  answer: string;
  /** Uses something through a new gateway, and then makes one call through an old one. */
  try(current: Call, old: Call): Promise<unknown>;
}

function harness(key: string, node: object, more: object = {}): { document: string } {
  const nodes = { only: node, done: { type: 'end' } };
  const edges = [{ from: 'only', to: 'done' }];
  return { document: JSON.stringify({ key, roles: { agent: {} }, nodes, edges, ...more }) };
}
const task = { type: 'agent_task', role: 'agent' };

async function startOn(call: Call, key: string): Promise<{ run_id: unknown }> {
  await call('harness.apply', harness(key, task));
  return { run_id: (await call('council.start_run', { harness_id: key })).run_id };
}

async function tokenOf(call: Call, name: string, more: object): Promise<string> {
  return String((await call('admin.create_token', { name, ...more })).token);
}

const novelties: Novelty[] = [
  { what: 'A new operation', answer: 'not_found', try: (_current, old) => old('trigger.list') },
  {
    what: 'A new argument',
    answer: 'input.invalid',
    try: (_current, old) => old('council.list_runs', { labels: { kind: 'new' } }),
  },
  {
    what: 'A harness with a new kind of node',
    answer: 'harness.invalid',
    try: (_current, old) =>
      old('harness.apply', harness('nap', { type: 'wait', config: { duration_sec: 1 } })),
  },
  {
    what: 'A start of a harness that the new release has published',
    answer: 'internal',
    async try(current, old) {
      await current('harness.apply', harness('limited', task, { concurrency: { key: 'all', limit: 1 } }));
      return old('council.start_run', { harness_id: 'limited' });
    },
  },
  {
    what: 'A run that the new release has started',
    answer: 'internal',
    try: async (current, old) => old('council.get_run', await startOn(current, 'new')),
  },
  {
    what: 'An old run that the new release has erased',
    answer: 'internal',
    async try(current, old) {
      const run = await startOn(old, 'old');
      await old('council.cancel_run', run);
      await current('council.erase_run', run);
      return old('council.get_run', run);
    },
  },
  {
    what: 'A token whose role is held for a team',
    answer: 'auth.forbidden',
    try: async (current, old) =>
      old('council.list_runs', {}, await tokenOf(current, 'payer', { roles: ['operator@payments'] })),
  },
  {
    what: 'A token that is bound to some work',
    answer: 'internal',
    async try(current, old) {
      const token = await tokenOf(current, 'bound', { roles: ['worker'], work: { roles: ['nobody'] } });
      return old('work.claim', { agent_id: 'bound' }, token);
    },
  },
];

/** An old replica must refuse what it does not understand. It happens in an organisation of its own, beside the load. */
export async function tryNovelties({ old, current }: Releases): Promise<Violation[]> {
  const [oldUrl = '', newUrl = ''] = [old, current].map(
    (release) => release.processes('gateway').find(({ pid }) => pid !== undefined)?.url,
  );
  const first = new SynodClient({ url: oldUrl, token: current.access.adminToken });
  const admin = await first.call(createToken, { org: 'novelties', name: 'owner', roles: ['admin'] });
  const through =
    (url: string): Call =>
    (operation, args, token = admin.token) =>
      new SynodClient({ url, token }).call(operation, args);
  const throughNew: Call = (...args) =>
    through(newUrl)(...args).catch((error: Error) => {
      throw new Error(`A new gateway refused ${args[0]}: ${error.message}`);
    });

  const faults: (string | false)[] = [];
  for (const novelty of novelties) {
    const answer = await novelty.try(throughNew, through(oldUrl)).then(
      () => 'ok',
      (error: Error) => (isRefusal(error) ? error.code : error.message),
    );
    console.log(`  ${novelty.what}: ${answer}`);
    faults.push(answer !== novelty.answer && `${novelty.what} gives ${answer}, and not ${novelty.answer}.`);
  }
  return breaking('coded errors', faults);
}
