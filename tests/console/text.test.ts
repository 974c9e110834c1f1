import { test } from 'vitest';
import { debateAndVote, sit } from '../e2e/steps/council.ts';
import { chain, claimFrom, settled, startRun, task } from '../e2e/steps/runs.ts';
import { expectOnlyText, MARKUP, SCRIPT_LINK } from './support/markup.ts';
import { describeInBrowser, follow, nodeOf, operate, rowsOf } from './support/suite.ts';

describeInBrowser("agents' text", (synod, open) => {
  test('stays text in a run, its events and artifacts, an approval and the board', async () => {
    const gate = { type: 'human_gate', config: { message: '{{ steps.work.output.text }}' } };
    const run_id = await startRun(synod, chain({ work: task, gate }), { title: MARKUP });
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('artifact.put', {
      lease_token,
      name: 'page.html',
      media_type: 'text/html',
      text: MARKUP,
    });
    const patch = `--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+${MARKUP}\n`;
    await synod.admin.call('work.complete', { lease_token, output: { text: MARKUP, [MARKUP]: 1, patch } });
    await synod.admin.call('board.create_node', { title: MARKUP });

    const page = await open('/runs');
    await expectOnlyText(rowsOf(page, 'Runs'));
    await operate(rowsOf(page, 'Runs').getByRole('link'));
    await operate(nodeOf(page, 'work'));
    await expectOnlyText(page.getByRole('region', { name: 'Output' }), 3);
    await follow(page, 'Events');
    await operate(page.locator('summary', { hasText: 'WorkItemCompleted' }));
    await expectOnlyText(page.getByRole('region', { name: 'Data' }), 3);
    await follow(page, 'Artifacts');
    await operate(page.locator('summary', { hasText: 'page.html' }).first());
    await expectOnlyText(page.locator('details', { hasText: 'page.html' }).first());
    await follow(page, 'Review');
    await expectOnlyText(page.getByRole('region', { name: 'Subject' }), 3);
    await follow(page, 'Board');
    await expectOnlyText(page.getByRole('region', { name: 'Todo' }));
  });

  test('stays text in a deliberation, where a script is not offered as a link', async () => {
    const run_id = await startRun(synod, debateAndVote());
    const ids = await sit(synod.admin, run_id, async ({ call }) => {
      const { proposal_id } = await call('council.submit_proposal', { title: MARKUP, summary: MARKUP });
      const { claim_id } = await call('council.add_claim', { proposal_id, statement: MARKUP });
      await call('council.add_evidence', { claim_id, stance: 'supports', summary: MARKUP, uri: SCRIPT_LINK });
      return proposal_id;
    });
    await sit(synod.admin, run_id, ({ call }) =>
      call('council.cast_vote', { choices: [ids[0]], rationale: MARKUP }),
    );

    const page = await open(`/deliberations/${(await settled(synod, run_id)).steps[0].deliberation_id}`);
    await expectOnlyText(page.getByRole('article').first(), 4);
    await page.getByText(SCRIPT_LINK, { exact: true }).first().waitFor();
  });
});
