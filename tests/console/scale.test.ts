import { expect, test } from 'vitest';
import { chain, listAll, settled, startRun } from '../e2e/steps/runs.ts';
import { describeInBrowser, follow, headOf, operate, press, region, rowsOf, shows } from './support/suite.ts';

/** A page of a few rows has some hundreds. */
const MOST_ELEMENTS = 1500;

const elementsIn = (page) => page.locator('*').count();

/** Scrolls to the end, again and again, until the list's last row is the one with this number. */
function scrollToRow(page, list, row) {
  return page.waitForFunction(
    (selector) => {
      scrollTo(0, document.body.scrollHeight);
      return document.querySelector(selector);
    },
    `[aria-label="${list}"] > [aria-posinset="${row}"]`,
    { timeout: 100_000 },
  );
}

describeInBrowser('at scale', (synod, open) => {
  test('a run of 2,000 steps arrives live, and only the rows in view are drawn', async () => {
    const document = chain({
      gate: { type: 'human_gate', config: { message: 'Begin?' } },
      count: { type: 'transform', config: { expression: '{"pass": iteration}' } },
      again: { type: 'loop', config: { until: 'iteration == 999', max_iterations: 999 } },
    });
    document.edges.push({ from: 'again', to: 'count', on: 'repeat' });
    const run_id = await startRun(synod, document);
    const page = await open(`/runs/${run_id}`);
    await shows(headOf(page), 'Waiting for user');
    const [{ approval_id }] = (await settled(synod, run_id)).approvals;
    await synod.admin.call('approval.decide', { approval_id, decision: 'approve' });

    await shows(headOf(page), 'Completed');
    await press(page, 'These are the first and the latest steps. Show all 2000');
    await scrollToRow(page, 'Steps', 2000);
    await operate(rowsOf(page, 'Steps').nth(-3).getByRole('link'));
    await shows(region(page, 'count').getByRole('region', { name: 'Output' }), '999');
    expect(await elementsIn(page)).toBeLessThan(MOST_ELEMENTS);

    await follow(page, 'Events');
    await expect
      .poll(() => rowsOf(page, 'Events').first().getAttribute('aria-setsize').then(Number))
      .toBeGreaterThan(4000);
    expect(await elementsIn(page)).toBeLessThan(MOST_ELEMENTS);
  });

  test('a long list of runs is read a page at a time, and only the rows in view are drawn', async () => {
    // The console reads 200 at a time.
    const length = 250;
    const { key, version_id } = await synod.publish(
      chain({ only: { type: 'transform', config: { expression: '{}' } } }),
    );
    const start = (title) => synod.admin.call('council.start_run', { version_id, title });
    await start('The oldest');
    let left = length - 1;
    await Promise.all(
      Array.from({ length: 32 }, async () => {
        while (left-- > 0) await start('Another');
      }),
    );
    await expect
      .poll(
        async () => (await listAll(synod.admin, 'council.list_runs', 'runs', { harness_id: key })).length,
        { interval: 500 },
      )
      .toBe(length);

    const page = await open(`/runs?harness=${key}`);
    await shows(rowsOf(page, 'Runs').first(), 'Another');
    expect(await rowsOf(page, 'Runs').first().getAttribute('aria-setsize')).toBe('-1');
    await scrollToRow(page, 'Runs', length);
    await shows(rowsOf(page, 'Runs').last(), 'The oldest');
    expect(await rowsOf(page, 'Runs').count()).toBeLessThan(50);
  });
});
