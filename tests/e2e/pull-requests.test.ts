import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Repository } from '../faults/upgrade/repository.ts';
import { castOf, Upgrade } from '../faults/upgrade/trial.ts';
import { startGitea } from '../servers/index.ts';
import { describeOnBothBackings, expectRefusal, repositoryRoot } from '../support/index.ts';
import { cliOf } from './steps/cli.ts';
import { harnessOf, nodeCommand } from './steps/coding.ts';
import { settled, startRun } from './steps/runs.ts';
import { SHORT_SEC } from './steps/tasks.ts';
import { firingsOf, HOOK_SECRET } from './steps/triggers.ts';
import { startTripwire } from './steps/tripwire.ts';

const starting = startGitea().then(async (gitea) => ({ gitea, cast: await castOf(gitea) }));
afterAll(async () => (await starting).gitea.server.stop());

function proposing(path, rest = {}) {
  const nodes = {
    write: nodeCommand(`fs.writeFileSync('${path}', 'new')`, { mode: 'workspace-write' }),
    propose: { type: 'pull_request', config: { title: 'Add a file' } },
  };
  return harnessOf({}, nodes, 'write>propose propose>done propose>done:unchanged', rest);
}

describeOnBothBackings(
  'pull requests on Gitea',
  (synod) => {
    let upgrade: Upgrade;
    let wire: Awaited<ReturnType<typeof startTripwire>>;
    let add: (name: string) => Promise<Repository>;

    beforeAll(async () => {
      const { gitea, cast } = await starting;
      wire = await startTripwire(gitea.server.url);
      upgrade = new Upgrade(synod, cast, synod.backing);
      await upgrade.prepare(wire.url);
      add = (name) => Repository.create(cast.maintainer, `${upgrade.owner}/${name}`, '1\n');
      return () => [wire.close(), upgrade.remove()];
    });

    test('one start upgrades a fleet, and mends a failed check, a review and a conflict on the same pull requests', {
      timeout: 300_000,
    }, async () => {
      expect(await upgrade.run(4)).toBe('4 repositories, 3 pull requests, $1.75');
      await upgrade.checkNothingLeaked();
    });

    test("a start warns of a project only if no runner's pattern matches it", async () => {
      await synod.publish('{key: nothing, nodes: {done: {type: end}}}');
      const warningOf = async (project) =>
        (await synod.admin.call('council.start_run', { harness_id: 'nothing', workspace: { project } }))
          .warning;
      expect(await warningOf(`${upgrade.owner}/any`)).toBeUndefined();
      expect(await warningOf('strangers/any')).toMatch(/^No connected runner has the project/);
    });

    test('a labelled issue becomes a pull request that says how it was made', async () => {
      const repository = await add('issues');
      synod.setSecret('forge-hook', HOOK_SECRET);
      await cliOf(synod).ok([
        'triggers',
        'apply',
        join(repositoryRoot, 'examples/triggers/labelled-issue.yaml'),
      ]);
      const { url } = await synod.admin.call('trigger.get', { key: 'gitea-issue' });
      const config = { url, content_type: 'json', secret: HOOK_SECRET };
      await repository.api('POST', '/hooks', { type: 'gitea', active: true, events: ['issues'], config });
      await repository.api('POST', '/labels', { name: 'synod', color: '#000000' });
      await repository.api('POST', '/issues', { title: 'Upgrade', body: 'It is old.' });
      await repository.api('POST', '/issues/1/labels', { labels: ['synod'] });

      const pull = await repository.pullPast();
      const [{ run_id }] = (await firingsOf(synod, 'gitea-issue')).filter((firing) => firing.run_id);
      expect(pull.title).toBe('Upgrade');
      for (const part of [
        'It is old.\n\nCloses #1',
        '`ticket-to-merge`, version 1',
        '`claude`',
        '$0.25',
        run_id,
      ])
        expect(pull.body).toContain(part);

      const cli = cliOf(synod);
      await expect
        .poll(() => cli.ok(['runs', 'get', run_id]))
        .toMatch(/Pull request.*open http.*\/pulls\/2$/m);
      await cli.ok(['runs', 'cancel', run_id, '--close-pull-requests']);
      await expect.poll(() => repository.pulls()).toMatchObject([{ state: 'closed' }]);
    });

    test('a cancel closes a pull request that was being opened, of which its run never heard', async () => {
      const repository = await add('cancelled');
      const started = startRun(synod, proposing('a'), { workspace: { project: repository.name } });
      const spring = async () =>
        synod.admin.call('council.cancel_run', { run_id: await started, close_pull_requests: true });
      wire.traps.push({ moment: 'after', request: /^POST .*\/pulls$/, spring });
      await expect.poll(() => repository.pulls()).toMatchObject([{ state: 'closed' }]);
    });

    test('a harness that the connection does not serve gets no code, and a protected path is not pushed', async () => {
      const repository = await add('guarded');
      const workspace = { project: repository.name };
      const builder = await synod.client('builder');
      const { version_id } = await builder.call('harness.apply', {
        document: JSON.stringify(proposing('a')),
      });
      const barred = await synod.admin.call('council.start_run', { version_id, workspace });
      const owners = await startRun(synod, proposing('CODEOWNERS'), { workspace });
      expect((await settled(synod, barred.run_id)).error).toMatchObject({ code: 'connection.forbidden' });
      expect((await settled(synod, owners)).error).toMatchObject({ code: 'pull_request.protected_path' });
      expect(await repository.branches()).toEqual(['main']);

      const run_id = await startRun(synod, proposing('a'), {
        workspace: { project: `${upgrade.owner}/../x` },
      });
      expect(JSON.stringify(await synod.admin.call('council.get_run', { run_id }))).toContain(
        'no runner has the project',
      );
      await expectRefusal(
        synod.admin.call('run_subagent', { prompt: 'Look.', ...workspace }),
        'workspace.not_allowed',
      );
    });

    test("a lease opens only its own run's repository, and only while it lasts", async () => {
      const { call } = await synod.client('runner');
      await startRun(synod, proposing('a'), { workspace: { project: 'other/shop' } });
      const offers = ['project', 'commands', 'forge'].map((kind) => `${kind}:other/*`);
      const { lease_token } = await call('runner.claim_work', { runner: 'by-hand', offers, wait_ms: 30_000 });
      const ask = (repository) =>
        call('runner.get_credential', { lease_token, connection: 'corp', repository });
      expect(await ask('other/shop')).toMatchObject({ url: `${wire.url}/other/shop.git` });
      await expectRefusal(ask('other/vault'), 'connection.forbidden');
      await call('work.release', { lease_token });
      await expectRefusal(ask('other/shop'), 'lease.lost');
    });

    test('kills after the commit, after the push and around the opening leave one branch, pull request and commit', async () => {
      const repository = await add('kills');
      await Promise.all(upgrade.runners.map(({ process }) => process.stop()));
      const { process } = await upgrade.addRunner({ name: 'mortal', lease_sec: SHORT_SEC });
      const killRunner = () => process.stop('SIGKILL').then(() => process.start());
      const killConnector = () => synod.kill('connector').then(() => synod.restart());
      const springs = [];
      const trap = (moment, request, kill) =>
        wire.traps.push({ moment, request, spring: () => springs[springs.push(kill()) - 1] });
      trap('before', /service=git-receive-pack$/, killRunner);
      trap('after', /^POST .*git-receive-pack$/, killRunner);
      trap('before', /^POST .*\/pulls$/, killConnector);
      trap('after', /^POST .*\/pulls$/, killConnector);
      const document = proposing('a', { policies: { retry: { max_attempts: 10 } } });
      const run_id = await startRun(synod, document, { workspace: { project: repository.name } });

      await expect.poll(() => wire.traps, { timeout: 100_000 }).toEqual([]);
      await Promise.all(springs);
      const { output } = await settled(synod, run_id);
      expect(await repository.pulls()).toMatchObject([
        { number: output.number, head: { sha: output.head_sha } },
      ]);
      expect(await repository.branches()).toEqual(['main', output.branch]);
      expect(await repository.commits(output.branch)).toHaveLength(2);
      await upgrade.checkNothingLeaked();
    });
  },
  { apart: ['connector'] },
);
