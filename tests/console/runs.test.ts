import { expect, test } from 'vitest';
import { debateAndVote, sit } from '../e2e/steps/council.ts';
import { chain, claimFrom, settled, startRun, task } from '../e2e/steps/runs.ts';
import {
  describeInBrowser,
  follow,
  headOf,
  nodeOf,
  operate,
  press,
  region,
  rowsOf,
  shows,
} from './support/suite.ts';
import { DESK } from './support/usable.ts';

describeInBrowser('runs', (synod, open) => {
  test('a failed run is found by a filter, explained, retried and cancelled', async () => {
    const page = await open('/runs');
    await shows(page.getByRole('main'), 'No runs yet.');
    await startRun(synod, chain({ work: task }), { title: 'Bystander' });
    const run_id = await startRun(synod, chain({ work: task }), { title: 'Doomed' });
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('work.fail', { lease_token, error: 'The disk is full.', retryable: false });

    await page.getByLabel('Status').selectOption('failed');
    await expect.poll(() => rowsOf(page, 'Runs').allInnerTexts()).toEqual([expect.stringMatching(/^Doomed/)]);
    expect(new URL(page.url()).search).toBe('?status=failed');
    await operate(rowsOf(page, 'Runs').getByRole('link'));
    await shows(page.getByRole('alert'), 'The disk is full.');

    await press(page, 'Retry');
    await press(page, 'Retry run');
    await nodeOf(page, 'work', 'Waiting for agent').waitFor();
    await press(page, 'Cancel');
    await press(page, 'Cancel run');
    await shows(headOf(page), 'Cancelled');

    // The feed had closed at the failure, so this came after it was opened again.
    await follow(page, 'Events');
    await page.getByLabel('Filter events').fill('RunCancelled');
    await expect.poll(() => rowsOf(page, 'Events').count()).toBe(1);
  });

  test('a deliberation shows its proposals side by side, and the tally and dissent once the vote closes', async () => {
    const run_id = await startRun(synod, debateAndVote({ debate: { max_rounds: 2 } }));
    const titles = ['Postgres', 'Redis', 'Cookies'];
    const ids = await sit(synod.admin, run_id, async ({ call }, seat) => {
      const { proposal_id } = await call('council.submit_proposal', {
        title: titles[seat],
        summary: 'Use it.',
      });
      const { claim_id } = await call('council.add_claim', { proposal_id, statement: 'It is fast.' });
      const evidence = { stance: 'supports', summary: 'A load test.', uri: 'https://example.com/load' };
      await call('council.add_evidence', { claim_id, ...evidence });
      return proposal_id;
    });
    await sit(synod.admin, run_id, ({ call }, seat) =>
      call('council.submit_critique', { proposal_id: ids[(seat + 1) % 3], body: `Doubt ${seat}.` }),
    );
    const page = await open(`/runs/${run_id}`, { viewport: DESK });
    await follow(page, 'debate, vote');
    await shows(page.getByRole('main'), 'The ballot of vote is open.');
    await sit(synod.admin, run_id, ({ call }, seat) =>
      call(
        'council.cast_vote',
        seat < 2 ? { choices: [ids[0]] } : { choices: [ids[2]], rationale: 'No store.' },
      ),
    );

    const winner = page.getByRole('article', { name: 'Postgres' });
    await shows(winner, 'Winner', 'It is fast.', 'A load test.', 'Doubt 2.');
    expect(await winner.getByRole('link').getAttribute('href')).toBe('https://example.com/load');
    expect(await page.getByRole('region', { name: /^Decision/ }).innerText()).toMatch(
      /Postgres\s+2\s+Cookies\s+1.*cyd-agent chose Cookies\s+Dissent\s+No store\./s,
    );
    const tops = await page.getByRole('article').evaluateAll((all) => all.map((one) => one.offsetTop));
    expect(tops).toEqual([tops[0], tops[0], tops[0]]);
  });

  test('a held run is started, says what it waits for, and is sent its signal', async () => {
    const wait = (config) => ({ type: 'wait', config });
    const nodes = {
      bare: wait({ signal: 'go' }),
      news: wait({ signal: 'news' }),
      pause: wait({ duration_sec: 3600 }),
    };
    const run_id = await startRun(synod, chain(nodes), { hold: true });
    const page = await open(`/runs/${run_id}`);
    await press(page, 'Start');
    await press(page, 'Start run');
    await press(page, 'Signal');
    await press(page, 'Send signal');
    await nodeOf(page, 'news', 'Waiting for signal').waitFor();
    await press(page, 'Signal');
    await page.getByLabel('Payload').fill('{"version": 2}');
    await press(page, 'Send signal');
    await nodeOf(page, 'pause', 'Waiting for timer').waitFor();
    await shows(page.getByRole('main'), '"pause" waits until');
    const { steps } = await synod.admin.call('council.cancel_run', { run_id });
    expect(steps[1].output.payload).toEqual({ version: 2 });
  });

  test('a group shows the prompt of each of its items, and the focus brings a far node into view', async () => {
    const config = { for_each: 'input.questions', prompt: 'Answer: {{ item }}' };
    const later = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`then_${n}`, task]));
    const document = chain({ ask: { ...task, type: 'parallel_group', config }, ...later });
    const run_id = await startRun(synod, document, { input: { questions: ['Why?', 'How?'] } });
    const page = await open(`/runs/${run_id}`);
    await operate(nodeOf(page, 'ask'));
    await shows(region(page, 'ask'), 'item 1\nAnswer: Why?', 'item 2\nAnswer: How?');

    await nodeOf(page, 'then_10').focus();
    await page.keyboard.press('Tab');
    const frame = region(page, 'Graph');
    async function overhang() {
      // The browser scrolls the picture to the focus, and the next frame undoes that.
      await page.evaluate('new Promise((end) => requestAnimationFrame(() => requestAnimationFrame(end)))');
      const [node, all] = [await frame.locator('.node:focus').boundingBox(), await frame.boundingBox()];
      return Math.max(all.y - node.y, node.y + node.height - (all.y + all.height));
    }
    await expect.poll(overhang).toBeLessThanOrEqual(0);
  });

  test('a viewer is offered no decision, and a rejection ends the run', async () => {
    const run_id = await startRun(
      synod,
      chain({ gate: { type: 'human_gate', config: { message: 'Ship?' } } }),
    );
    const path = `/approvals/${(await settled(synod, run_id)).approvals[0].approval_id}`;
    const watching = await open(path, { token: (await synod.client('viewer')).token });
    await shows(region(watching, 'Decision'), 'needs a token with the role approver');
    expect(await watching.getByRole('link', { name: 'Tasks' }).count()).toBe(0);

    await press(await open(path, { token: (await synod.client('approver')).token }), 'Reject');
    await shows(headOf(watching), 'Rejected');
    expect((await settled(synod, run_id)).error.code).toBe('approval.rejected');
  });
});
