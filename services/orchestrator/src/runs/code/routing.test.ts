import { offersOf, runnerProfile } from '@synod/contracts';
import { expect, test } from 'vitest';
import { strictRunners } from '../../runners/offers.ts';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { shortfallOf } from '../views/runner-shortfall.ts';

function runner(sandbox, ofProject = sandbox) {
  const shop = {
    name: 'shop',
    workspace: '/shop',
    repo: null,
    default_executor: null,
    allow_commands: true,
    sandbox: ofProject,
  };
  return runnerProfile.parse({
    ...{ runner_id: sandbox, name: sandbox, version: '1', slots: 1, lease_sec: 20, default_executor: null },
    ...{ capabilities: [], executors: ['claude'], missing_executors: [], allowed_workspaces: [] },
    projects: [shop],
    sandbox,
  });
}

const claimBy = (run, profile) => run.claim({ runner: { name: profile.name, offers: offersOf(profile) } });
const workspace = { project: 'shop', ref: 'HEAD' };
const roles = { worker: { executor: { agent: 'claude', sandbox: 'strict' } } };

test.each([
  ['an executor', 'task'],
  ['a command', { type: 'command', config: { run: ['true'], sandbox: 'strict' } }],
])('%s that asks for strict goes only to a runner that is so in its project', (_, work) => {
  const run = new Scenario(harness({ work, done: 'end' }, 'work>done', { roles }), { workspace });
  const [{ requirements }] = run.run.open.values();
  expect(shortfallOf(requirements, [runner('basic')])).toContain('has the sandbox strict');
  for (const answer of [run.claim({ role: requirements.role }), claimBy(run, runner('basic'))])
    expect(answer).not.toHaveProperty('claimed');
  expect(claimBy(run, runner('basic', 'strict'))).toMatchObject({ claimed: true });
});

test('without a project, the runner itself must be strict', () => {
  const run = new Scenario(harness({ work: 'task', done: 'end' }, 'work>done', { roles }));
  expect(claimBy(run, runner('basic', 'strict'))).not.toHaveProperty('claimed');
  expect(claimBy(run, runner('strict'))).toMatchObject({ claimed: true });
  expectRefusal(() => strictRunners([runner('basic', 'strict')], undefined), 'runner.unavailable');
  expect(strictRunners([runner('off'), runner('strict')], 'shop')).toMatchObject([{ name: 'strict' }]);
});
