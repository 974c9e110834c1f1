import { inputSchemaOf, need, offersOf } from '@synod/contracts';
import { debateAndVote, takeSeat } from './council.ts';
import { chain, settled, startRun, task } from './runs.ts';

/** Stands in all that `furnish` makes. */
export const SECRET = 'for-our-eyes-only';

const runner = {
  runner_id: 'our-runner',
  name: SECRET,
  version: '1',
  slots: 1,
  capabilities: [],
  executors: ['script'],
  missing_executors: [],
  subagents: [{ name: 'our-subagent', adapter: null, description: SECRET, problem: null }],
  default_executor: 'script',
  projects: [
    {
      name: 'our-project',
      workspace: `/${SECRET}`,
      repo: null,
      default_executor: null,
      allow_commands: false,
    },
  ],
  allowed_workspaces: [],
  lease_sec: 3600,
};

/** Makes one of each thing that has an id, and resolves to the ids by the arguments, or `toolset:argument`, that take them. */
export async function furnish(synod) {
  const { call } = synod.admin;
  const { harness_id } = await synod.publish(chain({ task }, { name: SECRET }));
  const { version_id } = await call('harness.create_version', { harness_id });

  const run_id = await startRun(synod, debateAndVote(), { title: SECRET, input: { topic: SECRET } });
  const seat = await takeSeat(synod.admin, run_id, 'agent');
  const { lease_token, work_item_id, deliberation_id } = seat;
  const { proposal_id } = await seat.call('council.submit_proposal', { summary: SECRET });
  const { claim_id } = await seat.call('council.add_claim', { proposal_id, statement: SECRET });
  const { artifact_id } = await seat.call('artifact.put', { name: SECRET, text: SECRET });
  const [{ step_id }] = (await call('council.get_run', { run_id })).steps;
  const gated = await startRun(synod, chain({ gate: { type: 'human_gate', config: { message: SECRET } } }));
  const [{ approval_id }] = (await settled(synod, gated)).approvals;

  const { node_id } = await call('board.create_node', { title: SECRET });
  const { task_plan_id } = await call('task_plan.create', { flow_nodes: [{ title: SECRET }] });
  const webhook = { verify: 'bearer', secret: 'hook' };
  await call('trigger.put', { key: 'our-trigger', harness_id, title: SECRET, webhook });
  await call('connection.put', { key: 'our-chat', type: 'slack', secret: 'chat' });
  await call('subscription.put', { key: 'our-news', connection: 'our-chat', events: ['approval.escalated'] });
  const { token_id } = await call('admin.create_token', { name: SECRET, roles: ['viewer'] });

  return {
    ...{ harness_id, version_id, from_version_id: version_id, to_version_id: version_id },
    ...{ run_id, step_id, work_item_id, lease_token, deliberation_id, proposal_id, claim_id, approval_id },
    ...{ artifact_id, node_id, parent_id: node_id, task_plan_id, token_id },
    'connections:key': 'our-news',
    'triggers:key': 'our-trigger',
    ...(await furnishRunner(call)),
  };
}

/** The test plays the runner, and so learns the leases of a task and of a session. */
async function furnishRunner(call) {
  const { runner_id, lease_sec } = runner;
  const [project, wait_ms] = ['our-project', 30_000];
  const claim = async (offers) =>
    (await call('runner.claim', { runner_id, runner: SECRET, offers, lease_sec, wait_ms })).job;
  await call('runner.register', { runner });
  await call('run_subagent', { prompt: SECRET, project });
  const taskJob = await claim(offersOf(runner));

  const listening = call('runner.listen', { runner_id, wait_ms });
  const opening = call('session.open', { subagent: 'our-subagent', project, wait_ms: 0 });
  const [{ errand_id }] = (await listening).errands;
  await call('runner.answer', { errand_id, reply: { path: `/${SECRET}`, free_slots: 1 } });
  const { session } = await opening;
  const sessionJob = await claim([need.sessions(runner_id)]);
  return {
    session,
    'tasks:run_id': taskJob.id,
    'tasks:lease_token': taskJob.lease_token,
    'sessions:lease_token': sessionJob.lease_token,
  };
}

/** What the schema does not say of an operation's arguments. */
const needed = {
  'subscription.put': { connection: 'our-chat' },
  'trigger.put': { webhook: { verify: 'bearer', secret: 'hook' } },
  'admin.create_token': { roles: ['viewer'] },
  'artifact.put': { text: 'x' },
  'runner.get_credential': { repository: 'acme/shop' },
  'harness.apply': { document: JSON.stringify(chain({ task })) },
};

/** The least value that a schema takes. */
function sampleOf(schema) {
  if (schema.enum) return schema.enum[0];
  switch ([schema.type].flat()[0]) {
    case 'object':
      return Object.fromEntries(
        (schema.required ?? []).map((key) => [key, sampleOf(schema.properties[key])]),
      );
    case 'array':
      return Array.from({ length: schema.minItems ?? 0 }, () => sampleOf(schema.items));
    case 'string':
      return 'a'.repeat(40);
    case 'boolean':
      return false;
    default:
      return Math.max(schema.minimum ?? 1, 1);
  }
}

/** Calls of an operation with the given ids: one with those that it requires, and one more for each optional one. */
export function callsOf(op, ids) {
  const schema = inputSchemaOf(op);
  const idFor = (key) => ids[`${op.toolset}:${key}`] ?? ids[key];
  const keys = Object.keys(schema.properties ?? {}).filter(idFor);
  const required = keys.filter((key) => schema.required?.includes(key));
  const optional = keys.filter((key) => !required.includes(key));
  return [required, ...optional.map((key) => [...required, key])].map((named) => ({
    name: op.name,
    required,
    args: {
      ...sampleOf(schema),
      ...needed[op.name],
      ...Object.fromEntries(named.map((key) => [key, idFor(key)])),
    },
  }));
}
