/** The most passes that a node can have: two loops of two. */
const PASSES = 4;
const MEMBERS = 3;
const SOON_SEC = 0.01;

/**
 * A random harness with its child, and a case with a stub for whatever they may wait for. `pick(n)` gives a number
 * below n. What a server does in its own time, such as a call or a timer, never runs beside another step, since the
 * winner of such a race is not the case's to say. `person` decides and sends signals.
 */
export function randomCase(pick, key, person) {
  const [nodes, edges, steps] = [{}, [], {}];
  const oneOf = (...choices) => choices[pick(choices.length)];
  const several = (count, make) => Array.from({ length: count }, make);
  const byPass = (make) => (pick(3) === 0 ? make() : several(PASSES, make));
  const usage = () => ({ cost_usd: pick(3) / 4 });
  const mayFail = (stub) =>
    pick(7) === 0
      ? { fail: 'It broke.', retryable: pick(2) === 0, usage: usage() }
      : { ...stub, usage: usage() };
  const answer = () => mayFail({ output: { yes: pick(2) === 0, verdict: 'approved' }, changed_files: [] });
  const decision = () => ({ decision: oneOf('approve', 'approve', 'reject'), decided_by: person });
  const list = () => JSON.stringify([1, 2, 3].slice(pick(3)));
  let lastTask = '';

  function add(from, node, stubs = undefined) {
    const name = `n${Object.keys(nodes).length}`;
    nodes[name] = node;
    if (stubs) steps[name] = stubs;
    for (const end of from) edges.push({ ...end, to: name });
    return name;
  }

  /** The ways on from a node: its usual outcome, and most of the others. */
  const after = (from, ...others) => [
    { from },
    ...others.filter(() => pick(6) > 0).map((on) => ({ from, on })),
  ];
  const coin = () => `steps.${lastTask}.status == "completed" && steps.${lastTask}.output.yes`;

  function task(from) {
    lastTask = add(from, { type: oneOf('agent_task', 'review'), role: 'worker' }, byPass(answer));
    return after(lastTask, 'failed');
  }

  function fanOut(from) {
    const config = { for_each: list(), max_concurrency: 1 + pick(3), max_failures: pick(2) };
    const stubs = pick(2) ? several(3, answer) : several(PASSES, () => several(3, answer));
    return after(add(from, { type: 'parallel_group', role: 'worker', config }, stubs), 'failed');
  }

  function command(from) {
    const stubs = byPass(() => ({ output: { exit_code: oneOf(0, 0, 2), output_tail: 'Done.' } }));
    return after(
      add(from, { type: 'command', config: { run: ['make'], check: pick(2) === 0 } }, stubs),
      'failed',
    );
  }

  const gate = (from) => after(add(from, { type: 'human_gate' }, byPass(decision)), 'rejected');

  function signal(from) {
    const stubs = byPass(() => ({ output: { payload: { level: pick(9) }, sent_by: person } }));
    return after(add(from, { type: 'wait', config: { signal: `go-${edges.length}` } }, stubs));
  }

  function council(from) {
    const config = { deliberation_key: `topic-${edges.length}` };
    const proposals = ['red', 'green', 'blue', 'grey'].slice(pick(3));
    const name = () => oneOf(...proposals);
    const seat = (type, more = {}) => ({ type, role: 'member', config: { ...config, ...more } });
    const debate = add(from, seat('debate', { max_rounds: 1 + pick(2) }), { proposals, usage: usage() });
    const ballots = byPass(() => ({
      votes: several(oneOf(1, MEMBERS, MEMBERS), () => oneOf(name(), name(), [])),
    }));
    const vote = add(
      [{ from: debate }],
      seat('vote', { rule: oneOf('majority', 'ranked', 'unanimous') }),
      ballots,
    );
    const ruling = mayFail({ winner: name(), rationale: 'It is best.' });
    const judge = add([{ from: vote, on: 'undecided' }], { type: 'judge', role: 'chair', config }, ruling);
    return [...after(vote, 'no_quorum'), ...after(judge, 'failed')];
  }

  function expiry(from) {
    const config = { timeout_sec: SOON_SEC };
    const node = oneOf(
      { type: 'human_gate', config },
      { type: 'wait', config: { ...config, signal: 'never' } },
    );
    const name = add(from, node, { expire: true });
    return [{ from: name }, { from: name, on: 'expired' }];
  }

  const timer = (from) => after(add(from, { type: 'wait', config: { duration_sec: SOON_SEC } }));

  function http(from) {
    const config = {
      connection: 'system',
      path: `/${key}/n${Object.keys(nodes).length}`,
      check: pick(2) === 0,
    };
    const stubs = byPass(() => ({ output: { status: oneOf(200, 201, 404), body: { id: pick(9) } } }));
    return after(add(from, { type: 'http', config }, stubs), 'failed');
  }

  function children(from) {
    const config = { harness: `${key}-child`, for_each: list(), max_open: 1, max_failures: pick(2) };
    const budget = pick(2) ? { budget: { max_work_items: 1, max_cost_usd: 1 } } : {};
    const stubs = several(3, () => ({ steps: { work: answer(), gate: decision() } }));
    return after(add(from, { type: 'child_run', config: { ...config, ...budget } }, stubs), 'failed');
  }

  function plan(from) {
    const expression = '{"flow_nodes": [{"title": "One"}, {"title": "Two"}]}';
    const source = add(from, { type: 'transform', config: { expression } });
    const node = { type: 'create_flow_nodes', config: { from: source } };
    return after(add([{ from: source }], node, byPass(decision)), 'rejected');
  }

  function fork(from, depth) {
    const start = [{ from: add(from, { type: 'parallel_group' }) }];
    return [...block(start, depth, false), ...block(start, depth, false)];
  }

  function branch(from, depth, isAlone) {
    const name = add(from, { type: 'condition', config: { expression: coin() } });
    return ['true', 'false'].flatMap((on) => block([{ from: name, on }], depth, isAlone));
  }

  function loop(from, depth, isAlone) {
    const head = task(from);
    const config = { until: coin(), max_iterations: 2 };
    const name = add(block(head, depth, isAlone), { type: 'loop', config });
    edges.push({ from: name, to: head[0].from, on: 'repeat' });
    return after(name, 'exhausted');
  }

  function block(from, depth, isAlone) {
    const anywhere = [task, fanOut, command, gate, signal, council];
    const leaves = isAlone ? [...anywhere, expiry, timer, http, children, plan] : anywhere;
    return oneOf(...(depth > 0 && pick(3) > 0 ? [fork, branch, loop] : leaves))(from, depth - 1, isAlone);
  }

  const ends = [2, 1, 0].reduce((from, depth) => block(from, depth, true), task([]));
  add(ends, {
    type: 'end',
    config: { output: `[${Object.keys(nodes).map((name) => `steps.${name}.output`)}]` },
  });

  const reserve = { cost_usd: 0.5 };
  const retry = { max_attempts: 1 + pick(2) };
  const budget = oneOf({}, {}, { max_work_items: 4 + pick(12) }, { max_cost_usd: 1 + pick(4) });
  const roles = { worker: { reserve }, member: { reserve, min_instances: MEMBERS }, chair: { reserve } };
  const child = {
    key: `${key}-child`,
    roles: { worker: { reserve } },
    nodes: {
      work: { type: 'agent_task', role: 'worker' },
      gate: { type: 'human_gate' },
      done: { type: 'end' },
    },
    edges: [
      { from: 'work', to: 'gate' },
      { from: 'gate', to: 'done' },
    ],
    policies: { retry },
  };
  const hasCommand = Object.values(nodes).some(({ type }) => type === 'command');
  return {
    document: { key, roles, nodes, edges, policies: { retry, budget } },
    child,
    testCase: { name: key, steps, ...(hasCommand && { workspace: { project: key } }) },
  };
}
