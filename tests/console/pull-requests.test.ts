import { expect, onTestFinished, test } from 'vitest';
import { harnessOf, nodeCommand } from '../e2e/steps/coding.ts';
import { chain, startRun } from '../e2e/steps/runs.ts';
import { Repository } from '../faults/upgrade/repository.ts';
import { startGitea } from '../servers/index.ts';
import { describeInBrowser, operate, press, region, rowsOf, shows } from './support/suite.ts';
import { expectUsable } from './support/usable.ts';

describeInBrowser('pull requests', (synod, open) => {
  // What differs between the backings is in the end-to-end tests, and this one starts a Gitea of its own.
  test.runIf(synod.backing === 'embedded')(
    "a parent charts its children's pull requests, and its cancel closes them",
    async () => {
      const { server, admin } = await startGitea();
      onTestFinished(() => server.stop());
      await admin.api('POST', '/orgs', { username: 'acme' });
      const [shop, search] = [
        await Repository.create(admin, 'acme/shop', '1'),
        await Repository.create(admin, 'acme/search', '1'),
      ];
      synod.setSecret('forge', admin.token);
      await synod.admin.call('connection.put', {
        key: 'corp',
        type: 'gitea',
        url: server.url,
        secret: 'forge',
        poll_sec: 1,
      });
      await synod.runner({
        config: { projects: { 'acme/*': { connection: 'corp', allow_commands: true } } },
      });
      const nodes = {
        write: nodeCommand("fs.writeFileSync('a', 'new')", { mode: 'workspace-write' }),
        propose: { type: 'pull_request', config: { title: 'Add a file' } },
        watch: { type: 'watch_pull_request', config: { until: [] } },
      };
      const child = harnessOf({}, nodes, 'write>propose propose>watch propose>done:unchanged watch>done');
      await synod.publish(child);
      const each = {
        harness: child.key,
        for_each: 'steps.find.output.repositories',
        project: '{{ item }}',
        title: '{{ item }}',
      };
      const find = { type: 'list_repositories', config: { connection: 'corp', owner: 'acme' } };
      const page = await open(
        `/runs/${await startRun(synod, chain({ find, each: { type: 'child_run', config: each } }))}`,
      );

      const chart = region(page, 'Pull requests');
      const [failing, merged] = [await shop.pullPast(), await search.pullPast()];
      await shows(chart, '2 open');
      await shop.api('POST', `/statuses/${failing.head.sha}`, { state: 'failure', context: 'lint' });
      await search.merge(merged);
      await shows(chart, '1 merged', '1 failing');
      expect(await chart.getByRole('img').last().getAttribute('aria-label')).toMatch(
        /: 1 merged, 1 failing$/,
      );
      await shows(region(page, 'Children'), '#1 merged', '#1 failing');
      await expectUsable(page, 'pull-requests');

      await press(page, 'Cancel');
      await operate(page.getByLabel('Also close the open pull requests'), 'Space');
      await press(page, 'Cancel run');
      await expect.poll(() => shop.pulls()).toMatchObject([{ state: 'closed' }]);
      await shows(region(page, 'Children'), '#1 closed');
      // The feed of a run's events ends with the run.
      await expect.poll(() => page.reload().then(() => chart.innerText())).toContain('1 closed');
      await operate(rowsOf(page, 'Child runs').getByRole('link', { name: 'acme/shop' }));
      await shows(page.getByRole('main'), `${server.url}/acme/shop/pulls/1`);
    },
  );
});
