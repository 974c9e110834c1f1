import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  applyHarness,
  applyTaskPlan,
  type Claim,
  claimWork,
  completeWork,
  confirmTaskPlan,
  createTaskPlan,
  failWork,
  getRun,
  hasEnded,
  heartbeatWork,
  isRefusal,
  type JsonObject,
  jsonBytes,
  limits,
  listEvents,
  listSteps,
  readWorkContext,
  startRun,
  updateBoardNode,
} from '@synod/contracts';
import type { Caller } from '../caller.ts';
import { quantile, shown } from '../report.ts';
import { WAIT_MS } from '../steps/load.ts';

/** The organisation that sends the heavy inputs. */
export class Heavy {
  /** Each must end, or let itself be cancelled, after a restart. */
  readonly runIds: string[] = [];

  constructor(
    readonly caller: Caller,
    readonly setClocksBack: () => void,
  ) {}

  /** The nodes run in a row, unless `edges` names them, each as `from>to` or `from>to:outcome`. */
  async start(nodes: JsonObject, input: JsonObject, { edges, ...rest }: JsonObject = {}): Promise<string> {
    const keys = [...Object.keys(nodes), 'end'];
    const named = (edges as string[] | undefined) ?? keys.slice(1).map((to, at) => `${keys[at]}>${to}`);
    const document = JSON.stringify({
      key: `heavy-${this.runIds.length}`,
      roles: { worker: {} },
      nodes: { ...nodes, end: { type: 'end' } },
      edges: named.map((edge) => edge.split(/[>:]/)).map(([from, to, on]) => ({ from, to, on })),
      ...rest,
    });
    const { harness_id } = await this.caller.call(applyHarness, { document });
    const { run_id } = await this.caller.call(startRun, { harness_id, input });
    this.runIds.push(run_id);
    return run_id;
  }

  async claim(run_id: string): Promise<Claim> {
    const claim = await this.caller.call(claimWork, {
      agent_id: 'heavy',
      run_id,
      lease_sec: 3600,
      wait_ms: WAIT_MS,
    });
    if (!claim.claimed) throw new Error(`There was no work: ${claim.reason}.`);
    return claim as Claim;
  }

  /** Starts a run that gathers outputs of 1 MB, and claims the step after them. */
  async withOutputs(count: number): Promise<Claim> {
    const run_id = await this.start({ each: fanOut(), last: task }, { xs: numbers(count) });
    for (let done = 0; done < count; done++) {
      const { lease_token } = await this.claim(run_id);
      await this.caller.call(completeWork, { lease_token, output: { text: MEGABYTE } });
    }
    return this.claim(run_id);
  }
}

const MEGABYTE = 'x'.repeat(1_000_000);
const BUSY_MS = 5000;
const task = { type: 'agent_task', role: 'worker' };

function numbers(length: number): number[] {
  return Array.from({ length }, (_, at) => at);
}

function fanOut(config: JsonObject = {}): JsonObject {
  return { type: 'parallel_group', role: 'worker', config: { for_each: 'input.xs', ...config } };
}

function startLoop(
  heavy: Heavy,
  expression: string,
  max_iterations: number,
  input: JsonObject = {},
): Promise<string> {
  const nodes = {
    pass: { type: 'transform', config: { expression } },
    again: { type: 'loop', config: { max_iterations } },
  };
  return heavy.start(nodes, input, { edges: ['pass>again', 'again>pass:repeat', 'again>end:exhausted'] });
}

async function loop(heavy: Heavy): Promise<string> {
  const expression = 'input.xs.map(a, input.xs.filter(b, b == a).size()).size()';
  const run_id = await startLoop(heavy, expression, 1700, { xs: numbers(900) });
  const { steps_total } = await heavy.caller.call(getRun, { run_id, wait_ms: BUSY_MS });
  return `${steps_total} steps in its first ${BUSY_MS / 1000} s`;
}

async function wideFanOut(heavy: Heavy): Promise<string> {
  const each = fanOut({ prompt: '{{ input.xs.filter(x, x == item) }}' });
  const run_id = await heavy.start({ each }, { xs: numbers(5000) });
  const { usage } = await heavy.caller.call(getRun, { run_id, wait_ms: BUSY_MS });
  return `${usage.work_items} items; a claim is ${jsonBytes(await heavy.claim(run_id))} bytes`;
}

async function schemas(heavy: Heavy): Promise<string> {
  const rows = numbers(40_000).map((id) => ({ id }));
  const noise = numbers(1_000_000).map((at) => (Math.sin(at * at) > 0 ? 'a' : 'b'));
  const properties = {
    rows: { items: { oneOf: rows.slice(0, 200).map((row) => ({ const: row })) } },
    choices: {
      items: { anyOf: [...numbers(200).map((at) => ({ properties: { id: { maximum: -1 - at } } })), true] },
    },
    text: { pattern: 'a[ab]{200}[cd]' },
  };
  const run_id = await heavy.start({ task }, {}, { roles: { worker: { output_schema: { properties } } } });
  const { lease_token } = await heavy.claim(run_id);
  for (const output of [{ rows }, { choices: rows }, { text: noise.join('') }] as JsonObject[]) {
    const answer = await heavy.caller
      .call(completeWork, { lease_token, output })
      .catch((error: unknown) => error);
    if (!isRefusal(answer, 'output.schema_violation')) throw new Error(`A bad output got ${answer}.`);
  }
  return 'all refused';
}

async function heartbeats(heavy: Heavy): Promise<string> {
  const tokens: string[] = [];
  async function medianMsWith(runs: number): Promise<number> {
    while (tokens.length < runs) tokens.push((await heavy.withOutputs(18)).lease_token);
    const times: number[] = [];
    for (const at of numbers(300)) {
      const startMs = performance.now();
      await heavy.caller.call(heartbeatWork, { lease_token: tokens[at % runs] as string });
      times.push(performance.now() - startMs);
    }
    return quantile(times, 0.5);
  }
  const [one, thirty] = [await medianMsWith(1), await medianMsWith(30)];
  return `a heartbeat takes ${shown(one, 1)} ms with one run, ${shown(thirty, 1)} with 30: ${shown(thirty / one, 1)} times`;
}

async function context(heavy: Heavy): Promise<string> {
  const { lease_token, context } = await heavy.withOutputs(100);
  let [chars, cursor] = [0, undefined as string | undefined];
  do {
    const asked = { lease_token, part: '/predecessors/each', max_chars: 500_000, cursor };
    const { text, next_cursor } = await heavy.caller.call(readWorkContext, asked);
    [chars, cursor] = [chars + text.length, next_cursor ?? undefined];
  } while (cursor);
  if (chars < 100 * MEGABYTE.length) throw new Error(`The pages held only ${chars} characters.`);
  return `the context is ${jsonBytes(context)} bytes, and its pages hold the rest`;
}

async function feeds(heavy: Heavy): Promise<string> {
  const { run_id } = await heavy.withOutputs(18);
  const { url, token } = heavy.caller;
  const headers = { authorization: `Bearer ${token}`, accept: 'text/event-stream' };
  const requests = numbers(184).map(() =>
    get(new URL(`/v1/runs/${run_id}/events`, url), { headers, agent: false }),
  );
  try {
    const answers = await Promise.all(requests.map((request) => once(request, 'response')));
    await sleep(BUSY_MS);
    return `${answers.filter(([answer]) => (answer as IncomingMessage).statusCode === 200).length} were opened`;
  } finally {
    for (const request of requests) request.on('error', () => {}).destroy();
  }
}

async function steps(heavy: Heavy): Promise<string> {
  const { caller } = heavy;
  const run_id = await startLoop(heavy, 'iteration', 24_000);
  let view = await caller.call(getRun, { run_id });
  while (!hasEnded(view.status)) view = await caller.call(getRun, { run_id, wait_ms: WAIT_MS });
  const counts = { steps: 0, events: 0 };
  for (const [field, list] of [
    ['steps', listSteps],
    ['events', listEvents],
  ] as const) {
    let cursor: string | undefined;
    do {
      const page = await caller.call(list, { run_id, limit: 1000, cursor });
      counts[field] += ('steps' in page ? page.steps : page.events).length;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }
  if (counts.steps !== 48_001) throw new Error(`The pages held ${counts.steps} steps.`);
  return `the view is ${jsonBytes(view)} bytes; every step and ${counts.events} events were read`;
}

async function failures(heavy: Heavy): Promise<string> {
  const run_id = await heavy.start({ each: fanOut({ max_failures: 150 }), last: task }, { xs: numbers(150) });
  let failed = 0;
  for (let isOver = false; !isOver && failed < 150; failed++) {
    const { lease_token } = await heavy.claim(run_id);
    const failure = { lease_token, error: 'It broke.', retryable: false, details: { log: MEGABYTE } };
    isOver = hasEnded((await heavy.caller.call(failWork, failure)).run_status);
  }
  const { error } = await heavy.caller.call(getRun, { run_id });
  if (error?.details?.limit !== 'run_data_bytes') throw new Error('The details were not counted.');
  return `run_data_bytes ended it after ${failed}`;
}

async function board({ caller }: Heavy): Promise<string> {
  const flow_nodes = numbers(limits.plan_nodes.max).map((at) => ({ title: `Node ${at}` }));
  async function addPlan(): Promise<string[]> {
    const { task_plan_id } = await caller.call(createTaskPlan, { flow_nodes });
    await caller.call(confirmTaskPlan, { task_plan_id });
    return (await caller.call(applyTaskPlan, { task_plan_id })).node_ids;
  }
  const first = await addPlan();
  for (let nodes = first.length; nodes < 100_000; ) nodes += (await addPlan()).length;
  for (const node_id of first) await caller.call(updateBoardNode, { node_id, status: 'done' });
  return `${first.length} done nodes made room for ${(await addPlan()).length} more`;
}

async function clock(heavy: Heavy): Promise<string> {
  const { caller } = heavy;
  const run_id = await heavy.start({ task }, {});
  async function secondsFor(
    claimed: boolean,
    terms: { lease_sec?: number; wait_ms: number; role?: string },
  ): Promise<string> {
    const startMs = performance.now();
    const claim = await caller.call(claimWork, { agent_id: 'heavy', run_id, ...terms });
    if (claim.claimed !== claimed) throw new Error(`A claim gave ${JSON.stringify(claim).slice(0, 100)}.`);
    return shown((performance.now() - startMs) / 1000, 1);
  }
  const poll = secondsFor(false, { role: 'nobody', wait_ms: 2000 });
  await sleep(500);
  heavy.setClocksBack();
  const polled = await poll;
  await secondsFor(true, { lease_sec: 2, wait_ms: BUSY_MS });
  return `an open poll of 2 s ended after ${polled}, and a new lease of 2 s after ${await secondsFor(true, { wait_ms: WAIT_MS })}`;
}

/** By option: what is sent, and how. `send` resolves to what came of it, and throws on a wrong answer. */
export const inputs: Record<string, { what: string; send(heavy: Heavy): Promise<string> }> = {
  loop: { what: '1,700 passes of a quadratic expression', send: loop },
  'fan-out': { what: '5,000 prompts that each filter the list', send: wideFanOut },
  schemas: {
    what: '200 constants or 200 schemas on 40,000 objects; a costly pattern on 1 MB',
    send: schemas,
  },
  heartbeats: { what: '30 live runs of 18 MB', send: heartbeats },
  context: { what: '100 outputs of 1 MB, then an agent', send: context },
  feeds: { what: '184 feeds of an 18 MB run that nobody reads', send: feeds },
  steps: { what: '48,000 steps', send: steps },
  failures: { what: '150 failures with 1 MB of details', send: failures },
  clock: { what: "Every service's clock set back an hour", send: clock },
  board: { what: '100,000 board nodes', send: board },
};
