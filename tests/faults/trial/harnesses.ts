/** What the node `plan` hands in. */
export const PLAN = [{ title: 'One' }, { title: 'Two' }];

const task = { type: 'agent_task', role: 'agent' };
const common = { roles: { agent: {} }, policies: { retry: { max_attempts: 50 } } };

/** Between them they need every consumer and each kind of deadline and of effect. */
export const harnesses = [
  {
    ...common,
    key: 'chain',
    nodes: { one: task, two: task, three: task, done: { type: 'end' } },
    edges: [
      { from: 'one', to: 'two' },
      { from: 'two', to: 'three' },
      { from: 'three', to: 'done' },
    ],
  },
  {
    ...common,
    key: 'fork-loop-gate',
    nodes: {
      draft: task,
      spread: { type: 'parallel_group', role: 'agent', config: { for_each: '[1, 2, 3]' } },
      check: task,
      rework: { type: 'loop', config: { until: 'steps.check.output.is_good', max_iterations: 2 } },
      gate: { type: 'human_gate', config: { allow_requester: true } },
      done: { type: 'end' },
    },
    edges: [
      { from: 'draft', to: 'spread' },
      { from: 'draft', to: 'check' },
      { from: 'spread', to: 'rework' },
      { from: 'check', to: 'rework' },
      { from: 'rework', to: 'draft', on: 'repeat' },
      { from: 'rework', to: 'gate' },
      { from: 'rework', to: 'gate', on: 'exhausted' },
      { from: 'gate', to: 'done' },
    ],
  },
  {
    ...common,
    key: 'unanswered-gate',
    nodes: {
      gate: { type: 'human_gate', config: { approvers: ['nobody'], timeout_sec: 2 } },
      late: task,
      done: { type: 'end' },
    },
    edges: [
      { from: 'gate', to: 'done' },
      { from: 'gate', to: 'late', on: 'expired' },
      { from: 'late', to: 'done' },
    ],
  },
  {
    ...common,
    key: 'plan',
    nodes: { plan: task, tickets: { type: 'create_flow_nodes' }, after: task, done: { type: 'end' } },
    edges: [
      { from: 'plan', to: 'tickets' },
      { from: 'tickets', to: 'after' },
      { from: 'after', to: 'done' },
    ],
  },
  {
    ...common,
    key: 'timers',
    nodes: {
      nap: { type: 'wait', config: { duration_sec: 1 } },
      listen: { type: 'wait', config: { signal: 'go', timeout_sec: 2 } },
      late: task,
      done: { type: 'end' },
    },
    edges: [
      { from: 'nap', to: 'listen' },
      { from: 'listen', to: 'done' },
      { from: 'listen', to: 'late', on: 'expired' },
      { from: 'late', to: 'done' },
    ],
  },
];
