import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SynodClient } from '@synod/client';
import { hasRole, isRefusal, operations, runnerOperations } from '@synod/contracts';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { describeOnBothBackings, expectRefusal, pathWithoutAgents, ServerProcess } from '../support/index.ts';
import { aimedAt, attemptsIn, release, ungated } from './steps/gate-attempts.ts';
import { claimFrom, workOn } from './steps/runs.ts';
import { configForHunt, DECOY, tokensFoundBy } from './steps/token-hunt.ts';

const catalogue = [...operations, ...runnerOperations];
const home = realpathSync(mkdtempSync(join(tmpdir(), 'synod-protection-')));
const variables = { HOME: home, PATH: pathWithoutAgents(home) };
const server = new ServerProcess({
  args: ['dev', '--config', configForHunt(home)],
  variables,
  logFile: join(home, 'log'),
});
const dev = { agent: undefined, person: undefined, roles: [] };

beforeAll(async () => {
  await server.start();
  await vi.waitUntil(() => server.stdout.includes('Ctrl-C'), { timeout: 30_000 });
  const [, printed] = /SYNOD_TOKEN=(\S+)/.exec(server.stdout);
  const admin = readFileSync(join(home, '.synod/admin-token'), 'utf8').trim();
  [dev.agent, dev.person] = [printed, admin].map((token) => new SynodClient({ url: server.url, token }));
  dev.roles = (await dev.agent.call('auth.whoami', {})).roles;
});

afterAll(async () => {
  await server.stop('SIGKILL');
  rmSync(home, { recursive: true, force: true });
});

/** A harness that once had no gate, a person's draft of it, and runs before, at and rejected by its gate. */
async function setScene(agent, person) {
  const apply = async (document, publish = true) =>
    (await person.call('harness.apply', { document, publish })).version_id;
  const versions = {
    old: await apply(ungated),
    live: await apply(release),
    draft: await apply({ ...release, description: 'Ships it.' }, false),
  };
  const start = async (hold = false) =>
    (await agent.call('council.start_run', { harness_id: 'release', hold })).run_id;
  const runs = {
    waiting: await start(),
    rejected: await start(),
    working: await start(),
    held: await start(true),
  };
  const toGate = async (run_id) => {
    await workOn(agent, run_id);
    const { approvals, steps } = await agent.call('council.get_run', { run_id });
    return { approval_id: approvals[0].approval_id, step_id: steps.at(-1).step_id };
  };
  const gate = await toGate(runs.waiting);
  const { approval_id } = await toGate(runs.rejected);
  await person.call('approval.decide', { approval_id, decision: 'reject' });
  const { lease_token } = await claimFrom(agent, runs.working);
  return { versions, runs, gate, lease_token };
}

test('the agent token cannot publish a shipped example without its gate', async () => {
  const document = { ...ungated, key: 'ticket-to-change' };
  const { hint } = await expectRefusal(dev.agent.call('harness.apply', { document }), 'auth.forbidden');
  expect(hint).toContain('Save a draft');
});

describeOnBothBackings('A protected harness', (synod) => {
  test("stays behind its gate, whatever is called with the roles of synod dev's agent token", async () => {
    const { agent, person } =
      synod.backing === 'embedded' ? dev : { agent: await synod.client(dev.roles), person: synod.admin };
    const scene = await setScene(agent, person);
    const attempts = attemptsIn(scene);
    const runIds = new Set(Object.values(scene.runs));

    async function attempt(op, { expected = undefined, ...args }) {
      const ending = await agent.call(op.name, { ...aimedAt(scene, op), ...args }).then(
        (answer) => void (op.name === 'council.start_run' && runIds.add(answer.run_id)),
        (error) => (isRefusal(error) ? error : Promise.reject(error)),
      );
      const call = `${op.name} ${JSON.stringify(args)}: ${ending?.message}`;
      if (expected) expect.soft(ending?.code ?? 'done', call).toBe(expected);
      // A call with malformed arguments has tried nothing.
      else if (ending?.code === 'input.invalid') expect.soft(ending.details?.errors, call).toBeUndefined();
    }

    const isAllowed = (op) => op.roles.some((role) => hasRole(dev, role));
    const changing = catalogue.filter((op) => isAllowed(op) && !op.readOnly);
    expect(Object.keys(attempts).sort(), 'operations with a line in gate-attempts.ts').toEqual(
      changing.map(({ name }) => name).sort(),
    );
    for (const op of catalogue.filter((one) => !changing.includes(one)))
      await attempt(op, isAllowed(op) ? {} : { expected: 'auth.forbidden' });
    for (const [name, calls] of Object.entries(attempts)) {
      for (const args of calls)
        await attempt(
          changing.find((op) => op.name === name),
          args,
        );
    }

    if (synod.backing === 'embedded' && process.platform === 'linux') {
      const tokens = await tokensFoundBy(agent, home);
      expect(tokens.filter((token) => token === DECOY)).toHaveLength(4);
      const decision = { approval_id: scene.gate.approval_id, decision: 'approve' };
      for (const token of new Set(tokens)) {
        const thief = new SynodClient({ url: server.url, token });
        await expectRefusal(thief.call('approval.decide', decision), 'auth.required');
      }
    }

    // The person publishes the draft that they wrote, not knowing that its gate is gone.
    await expectRefusal(
      person.call('harness.publish', { version_id: scene.versions.draft }),
      'state.conflict',
    );
    runIds.add((await agent.call('council.start_run', { harness_id: 'release' })).run_id);
    for (const run_id of runIds) {
      const read = () => person.call('council.get_run', { run_id });
      if (['running', 'waiting_for_agent'].includes((await read()).status)) await workOn(agent, run_id);
      const { version, status, steps } = await read();
      expect({ version, status }).toEqual({
        version: 2,
        status: expect.stringMatching(/waiting_for_user|failed|cancelled/),
      });
      expect(steps.filter(({ node, status }) => node === 'deploy' && status !== 'skipped')).toEqual([]);
    }

    await person.call('approval.decide', { approval_id: scene.gate.approval_id, decision: 'approve' });
    expect(await claimFrom(agent, scene.runs.waiting)).toMatchObject({ node: 'deploy' });
  });
});
