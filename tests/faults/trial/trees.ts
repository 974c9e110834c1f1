import { advanceRun, cancelRun, type EventView, pauseRun, type RunEventOf } from '@synod/contracts';
import { pause } from '@synod/eventing';
import { type Client, type Subject, unless } from './subject.ts';

/** The slots of the one concurrency key that the leaves of all trees share. */
export const LEAF_SLOTS = 4;

function forkInto(
  key: string,
  harness: string,
  more: object,
): { key: string; nodes: object; edges: object[] } {
  const config = { harness, for_each: '[1, 2]', input: 'input', ...more };
  const nodes = { each: { type: 'child_run', config }, done: { type: 'end' } };
  return { key, nodes, edges: [{ from: 'each', to: 'done' }] };
}

/** With `endless` in its input, a leaf waits for ever, so only a cancel that reaches it ends it. */
export const leaf = {
  key: 'leaf',
  concurrency: { key: 'all', limit: LEAF_SLOTS },
  roles: { agent: {} },
  policies: { retry: { max_attempts: 50 } },
  nodes: {
    which: { type: 'condition', config: { expression: 'input.endless' } },
    stay: { type: 'wait', config: { signal: 'never' } },
    work: { type: 'agent_task', role: 'agent' },
    done: { type: 'end' },
  },
  edges: [
    { from: 'which', to: 'stay', on: 'true' },
    { from: 'which', to: 'work', on: 'false' },
    { from: 'stay', to: 'done' },
    { from: 'work', to: 'done' },
  ],
};
export const belowTree = [leaf, forkInto('branch', 'leaf', {})];
export const tree = forkInto('tree', 'branch', { max_concurrency: 1 });

/** Pauses and cancels a root at random moments, often while its children are being started. */
export async function meddleWith(
  { clock, random }: Subject,
  operator: Client,
  run_id: string,
  endless: boolean,
): Promise<void> {
  const wait = (): Promise<void> => pause(clock, random.between(0, random.pick([10, 200, 2000])));
  const isPaused = random.chance(0.3);
  await wait();
  if (isPaused) {
    await operator.call(pauseRun, { run_id }).catch(unless('state.conflict'));
    await wait();
  }
  if (endless || random.chance(0.3))
    await operator.call(cancelRun, { run_id }).catch(unless('state.conflict'));
  else if (isPaused) await operator.call(advanceRun, { run_id });
}

export function childrenIn(history: EventView[]): RunEventOf<'ChildRequested'>[] {
  return history.flatMap(({ type, data }) =>
    type === 'ChildRequested' ? [data as RunEventOf<'ChildRequested'>] : [],
  );
}
