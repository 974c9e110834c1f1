import { afterAll, beforeAll, expect, test } from 'vitest';
import { harnessOf } from '../e2e/steps/coding.ts';
import { settled, startRun } from '../e2e/steps/runs.ts';
import { runCli } from '../support/cli.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { createAgentHome, realAgents, ScriptedModel, testModels } from './support/index.ts';

const model = await ScriptedModel.start();
const home = createAgentHome(model.url);

afterAll(async () => {
  await model.stop();
  home.remove();
});

describeOnBothBackings('real agents under a budget', (synod) => {
  beforeAll(() => synod.runner({ config: { slots: 3 }, variables: home.variables }));

  test.concurrent.each(realAgents)('%s is stopped once it has passed the budget', async (agent) => {
    const { marker } = model.script([{ shell: 'true' }, { shell: 'echo' }, () => new Promise(() => {})]);
    const executor = { agent, model: testModels[agent], mode: 'read-only' };
    const policies = { budget: { max_tokens: 2000 } };
    const run_id = await startRun(
      synod,
      harnessOf({ long: { instructions: marker, executor } }, {}, 'long>done', { policies }),
    );
    await expect.poll(async () => (await settled(synod, run_id)).status).toBe('failed');
    expect((await settled(synod, run_id)).error).toMatchObject({
      code: 'budget.exceeded',
      details: { used: 2100 },
    });
    const { stdout } = await runCli(['runs', 'get', run_id], {
      SYNOD_URL: synod.urls[0],
      SYNOD_TOKEN: synod.admin.token,
    });
    expect(stdout).toMatch(/2100 tokens, at least \$0\.00\d\d \(1 attempt unreported\)/);
  });
});
