import { expect, test } from 'vitest';
import { debateAndVote, sit } from '../e2e/steps/council.ts';
import { chain, claimFrom, settled, startRun, task } from '../e2e/steps/runs.ts';
import { SlowProxy } from './support/proxy.ts';
import { describeInBrowser, region, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

const gated = (config) => chain({ gate: { type: 'human_gate', config } });

describeInBrowser('what goes on', (synod, open) => {
  test('the home page says what to do first, and then what needs me, what is broken and what is running', async () => {
    const page = await open('/');
    await shows(region(page, 'First steps'), 'Publish a harness', 'Connect an agent');
    await shows(region(page, 'Needs you'), 'Nothing waits for you.');
    await expectUsable(page, 'home-new');

    await startRun(synod, gated({ message: 'Pay the invoice?', approvers: ['finance'] }));
    await startRun(synod, gated({ message: 'Release 2.4 to production?' }), { title: 'Release 2.4' });
    await startRun(synod, chain({ work: task }), { title: 'Summarise the incident' });
    const doomed = await startRun(synod, chain({ work: task }), { title: 'Migrate the orders table' });
    const { lease_token } = await claimFrom(synod.admin, doomed);
    await synod.admin.call('work.fail', { lease_token, error: 'The disk is full.', retryable: false });

    await shows(region(page, 'Needs you'), 'Release 2.4 to production?');
    await shows(region(page, 'Broken'), 'Migrate the orders table', 'The disk is full.');
    await shows(region(page, 'Running'), 'Summarise the incident');
    expect(await region(page, 'Needs you').innerText()).not.toContain('invoice');
    await region(page, 'First steps').waitFor({ state: 'hidden' });
    await expectUsable(page, 'home');
  });

  test('the inbox reads nothing while nothing changes, and shows a new request without its clock', async () => {
    const through = await SlowProxy.before(synod);
    const page = await open('/approvals', { through });
    await page.clock.install();
    await page.reload();
    await shows(page.getByRole('main'), 'Release 2.4 to production?');
    const reads = () => through.calls.filter((name) => name === 'approval.list').length;
    const before = reads();
    for (let seconds = 0; seconds < 20; seconds += 2) await page.clock.runFor(2000);
    // The list and the count beside it may each be read once more, for the feed's first answer.
    expect(reads() - before).toBeLessThanOrEqual(2);
    await startRun(synod, gated({ message: 'And this?' }));
    await shows(page.getByRole('main'), 'And this?');
  });

  test("a tied ranked vote shows its question and each voter's ranking, and an abstention is one", async () => {
    async function ballot(voteOf) {
      const document = debateAndVote({
        debate: { prompt: 'Where should {{ input.what }} live?' },
        vote: { rule: 'ranked' },
      });
      const run_id = await startRun(synod, document, { input: { what: 'sessions' } });
      const ids = await sit(synod.admin, run_id, async ({ call }, seat) => {
        const title = ['Postgres', 'Redis', 'Cookies'][seat];
        return (await call('council.submit_proposal', { title, summary: `Keep them in **${title}**.` }))
          .proposal_id;
      });
      await sit(synod.admin, run_id, ({ call }, seat) => call('council.cast_vote', voteOf(ids, seat)));
      return `/deliberations/${(await settled(synod, run_id)).steps[0].deliberation_id}`;
    }
    const page = await open(
      await ballot((ids, seat) => ({ choices: [...ids.slice(seat), ...ids.slice(0, seat)] })),
    );
    const decision = page.getByRole('region', { name: /^Decision/ });
    await shows(region(page, 'Question'), 'Where should sessions live?');
    await shows(decision, 'tied', '3 of 3 seats voted', 'bob-agent ranked 1. Redis, 2. Cookies, 3. Postgres');
    expect(await decision.locator('.measure strong').allInnerTexts()).toEqual(['1', '1', '1']);
    await expectUsable(page, 'deliberation');

    await page.goto(
      synod.urls[0] + (await ballot((choices, seat) => (seat === 0 ? { choices } : { abstain: true }))),
    );
    await shows(decision, 'Postgres won. 1 of 3 seats voted, 2 abstained.', 'cyd-agent abstained');
  });
});
