import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { getRun, listRuns, putConnection, startRun } from '@synod/contracts';
import type { Gitea, GiteaUser } from '../../servers/gitea.ts';
import { repositoryRoot } from '../../support/cli.ts';
import { pathWithoutAgents, type TestRunner } from '../../support/runner.ts';
import { filesWith, placesWith } from '../../support/stored.ts';
import type { Synod } from '../../support/synod.ts';
import { scriptedAuthor } from './agent.ts';
import { type Pull, Repository, until } from './repository.ts';

export interface Cast {
  maintainer: GiteaUser;
  /** Whose token the connection has. */
  bot: GiteaUser;
  /** May read, and not write. */
  stranger: GiteaUser;
}

/** What happens to a repository's pull request. Each resolves to the files that its main branch must end with. */
type Fate = (repository: Repository, pull: Pull, cast: Cast) => Promise<string[]>;

const STRANGERS_WORDS = 'Add a-backdoor';

const fail = (repository: Repository, sha: string): Promise<unknown> =>
  repository.api('POST', `/statuses/${sha}`, { state: 'failure', context: 'lint' });

const fates = {
  async check(repository, pull) {
    await fail(repository, pull.head.sha);
    await repository.merge(await repository.pullPast(pull.head.sha));
    return ['lint', 'version'];
  },
  async review(repository, pull, { stranger }) {
    const theirs = await repository.commit(pull.head.ref, 'by-hand', 'mine');
    await repository.pullPast(pull.head.sha);
    await repository.api('PUT', `/collaborators/${stranger.name}`, { permission: 'read' });
    await repository.api('POST', `/issues/${pull.number}/comments`, { body: STRANGERS_WORDS }, stranger);
    await repository.api('POST', `/pulls/${pull.number}/reviews`, {
      event: 'REQUEST_CHANGES',
      body: 'Add notes',
    });
    await repository.merge(await repository.pullPast(pull.head.sha, theirs));
    assert.ok(
      (await repository.commits('main')).includes(theirs),
      `${repository.name} has lost a person's commit.`,
    );
    return ['by-hand', 'notes', 'saw-by-hand', 'version'];
  },
  async conflict(repository, pull) {
    await repository.commit('main', 'version', '1 patched\n', false);
    await repository.merge(await repository.pullPast(pull.head.sha));
    assert.equal(await repository.text('version'), '2 patched\n');
    return ['version'];
  },
  /** It needs no upgrade, and gets no pull request. */
  current: undefined,
  async plain(repository, pull) {
    await repository.merge(pull);
    assert.equal(await repository.text('version'), '2\n');
    return ['version'];
  },
  async closed(repository, { number }) {
    await repository.api('PATCH', `/pulls/${number}`, { state: 'closed' });
    return ['version'];
  },
} satisfies Record<string, Fate | undefined>;
type FateName = keyof typeof fates;

export async function castOf(gitea: Gitea): Promise<Cast> {
  return {
    maintainer: gitea.admin,
    bot: await gitea.addUser('bot'),
    stranger: await gitea.addUser('stranger'),
  };
}

/** An organisation on Gitea, and a Synod with the example harnesses and the connection `corp`. */
export class Upgrade {
  /** What agents were given, and the arguments of the runners' git. */
  private readonly evidence = mkdtempSync(join(tmpdir(), 'synod-upgrade-'));
  private readonly programs = mkdtempSync(join(tmpdir(), 'synod-upgrade-'));
  private readonly signingKey = join(mkdtempSync(join(this.programs, 'signing-')), 'key');
  readonly runners: TestRunner[] = [];

  constructor(
    private readonly synod: Synod,
    private readonly cast: Cast,
    readonly owner: string,
  ) {}

  async prepare(url: string, poll_sec: number = 1): Promise<void> {
    const { synod, owner, evidence, programs } = this;
    const { maintainer, bot } = this.cast;
    await maintainer.api('POST', '/orgs', { username: owner });
    const [owners] = await maintainer.api<{ id: number }[]>('GET', `/orgs/${owner}/teams`);
    await maintainer.api('PUT', `/teams/${owners?.id}/members/${bot.name}`);
    synod.setSecret('forge', bot.token);
    await synod.admin.call(putConnection, { key: 'corp', type: 'gitea', url, secret: 'forge', poll_sec });
    for (const name of ['ticket-to-merge', 'fleet-to-merge'])
      await synod.publish(readFileSync(join(repositoryRoot, `examples/${name}.yaml`), 'utf8'));

    const bin = pathWithoutAgents(programs, ['git', 'sh', 'ps', 'bwrap', 'ssh-keygen']);
    const scripts = { git: `echo "$@" >> ${evidence}/git; exec ${bin}/git "$@"`, npm: 'test -s version' };
    for (const [name, script] of Object.entries(scripts))
      writeFileSync(join(programs, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', this.signingKey]);
    await Promise.all([
      this.addRunner({ name: 'one' }),
      this.addRunner({ name: 'two', cache_bytes: 0 }, true),
    ]);
  }

  async addRunner(settings: object, overHttp: boolean = false): Promise<TestRunner> {
    const { programs, signingKey: signing_key } = this;
    const config = {
      projects: { [`${this.owner}/*`]: { connection: 'corp', allow_commands: true } },
      executors: { claude: scriptedAuthor(this.evidence, signing_key) },
      commits: { name: 'Upgrades', email: 'bot@example.com', signing_key },
      ...settings,
    };
    const variables = { PATH: [programs, join(programs, 'bin')].join(delimiter) };
    const runner = await this.synod.runner({ config, variables, overHttp });
    this.runners.push(runner);
    return runner;
  }

  /** One start for `count` repositories, which meet the fates in turn. Throws at whatever does not hold. */
  async run(count: number, report: (line: string) => void = () => {}): Promise<string> {
    const { call } = this.synod.admin;
    const names = Object.keys(fates) as FateName[];
    const fleet: [Repository, FateName][] = [];
    for (let at = 0; at < count; at++) {
      const fate = names[at % names.length] as FateName;
      const name = `${this.owner}/r${at}-${fate}`;
      fleet.push([
        await Repository.create(this.cast.maintainer, name, fate === 'current' ? '2\n' : '1\n'),
        fate,
      ]);
    }
    report(`Made ${count} repositories.`);
    const input = { owner: this.owner, package: 'zod@4' };
    const { run_id } = await call(startRun, { harness_id: 'fleet-to-merge', input });
    const children = async () => (await call(listRuns, { parent_run_id: run_id, limit: 1000 })).runs;
    const ended = until('the end of the run', async () => {
      const { status, error } = await call(getRun, { run_id, wait_ms: 1000 });
      assert.equal(error ?? (await children()).find((child) => child.error)?.error, undefined);
      return status === 'completed';
    });
    let played = 0;
    const plays = fleet.map(async ([repository, fate]) => {
      await this.play(repository, fates[fate]);
      if (++played % 10 === 0) report(`${played} have met their fate.`);
    });
    await Promise.all([ended, ...plays]);

    const rows = await until('the list', async () => {
      const listed = await children();
      return listed.filter(({ status }) => status === 'completed').length === count && listed;
    });
    for (const [repository, fate] of fleet) {
      const row = rows.find(({ project }) => project === repository.name);
      const passes = ['check', 'review', 'conflict'].includes(fate) ? 2 : 1;
      const state = fate === 'current' ? undefined : fate === 'closed' ? 'closed' : 'merged';
      const [pulls, branches] = [await repository.pulls(), await repository.branches()];
      assert.deepEqual(
        [repository.name, row?.pull_request?.state, row?.cost_usd, pulls.length, branches],
        [
          repository.name,
          state,
          passes * 0.25,
          state ? 1 : 0,
          state ? ['main', `synod/${row?.run_id}`] : ['main'],
        ],
      );
    }
    const cost = rows.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
    return `${count} repositories, ${rows.filter((row) => row.pull_request).length} pull requests, $${cost}`;
  }

  private async play(repository: Repository, fate: Fate | undefined): Promise<void> {
    if (!fate) return;
    const expected = await fate(repository, await repository.pullPast(), this.cast);
    assert.deepEqual(await repository.files('main'), expected, `The files of ${repository.name} differ.`);
  }

  /** The credential is nowhere but in its file, and no agent has read a stranger's words or the signing key. */
  async checkNothingLeaked(): Promise<void> {
    const { token } = this.cast.bot;
    const { storage } = this.synod;
    assert.ok(
      filesWith('--force-with-lease', this.evidence).length > 0 &&
        filesWith('<task>', this.evidence).length > 0,
    );
    for (const text of [STRANGERS_WORDS, 'PRIVATE KEY']) assert.deepEqual(filesWith(text, this.evidence), []);
    // The folder around the data has the services' logs, and the secrets.
    const folders = [this.evidence, join(storage.dataDir, '..'), ...this.runners.map(({ home }) => home)];
    const placesOf = async (text: string): Promise<string[]> => [
      ...folders.flatMap((folder) => filesWith(text, folder)),
      ...(await placesWith(text, storage)),
    ];
    assert.deepEqual(await placesOf(token), [`secrets/${this.synod.org}/forge`]);
    assert.deepEqual(await placesOf(btoa(`synod:${token}`)), []);
  }

  remove(): void {
    for (const folder of [this.evidence, this.programs]) rmSync(folder, { recursive: true, force: true });
  }
}
