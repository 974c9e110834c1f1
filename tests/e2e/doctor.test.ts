import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { describeOnBothBackings, pathWithoutAgents, runCli } from '../support/index.ts';

const HOME = mkdtempSync(join(tmpdir(), 'synod-doctor-'));
const PATH = pathWithoutAgents(HOME);
afterAll(() => rmSync(HOME, { recursive: true }));

function configWith(text) {
  writeFileSync(join(HOME, 'runner.yaml'), text);
  return ['--config', join(HOME, 'runner.yaml')];
}

/** Each finding as one line, with its fix. */
function linesOf({ stdout, code }) {
  const { ok, findings } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  return findings.map(({ status, area, message, fix = '' }) => `${status} ${area}: ${message} ${fix}`.trim());
}

const doctor = async (args, variables) =>
  linesOf(await runCli(['doctor', '--json', ...args], { HOME, PATH, ...variables }));
const problemsIn = (lines) => lines.filter((line) => line.startsWith('problem'));
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('an agent that nobody asked for may be missing', async () => {
  const { code, stdout } = await runCli(['doctor', ...configWith('executors: { mine: { command: [sh] } }')], {
    HOME,
    PATH,
  });
  expect(stdout).toMatch(/^ok +git +git \d/m);
  expect(stdout).toContain(`mine is at ${PATH}/sh.`);
  expect(stdout).toMatch(/^warning +agent +.*codex.*\n +Fix: /im);
  expect(code).toBe(0);
});

test('all that a config names and the machine lacks is a problem, with its fix', async () => {
  const config = configWith(`
    default_executor: codex
    subagents: { reviewer: { adapter: opencode } }
    allowed_workspaces: [nowhere]
    projects:
      shop: { workspace: ., setup: [no-such-installer] }
      docs: { repo: ./no-such-repository }`);
  expect(problemsIn(await doctor(config))).toEqual(
    like(
      /agent: .*codex.*install/i,
      /agent: The subagent reviewer needs opencode.*npm install/,
      /nowhere does not exist.*Create it/,
      /docs.*cannot be cloned/,
      /no-such-installer.*Install it/,
    ),
  );
});

test('a list of hosts that limits nothing is a warning', async () => {
  expect(await doctor(configWith('sandbox: { allow_hosts: [example.com] }'))).toContainEqual(
    expect.stringMatching(/^warning sandbox: sandbox.allow_hosts limits nothing.*mode to strict/),
  );
});

test('a missing git, a bad config and a bad setting are all told at once', async () => {
  expect(await doctor(configWith('slot: 2'), { PATH: '', SYNOD_PORT: 'many' })).toEqual(
    like(
      /^problem git: .*Install git/,
      /^problem config: .*runner.yaml:1:1.*slots/,
      /^problem settings: SYNOD_PORT/,
    ),
  );
});

describeOnBothBackings('synod doctor', (synod) => {
  test("it shows the server's runners, and one whose config has changed under it", async () => {
    const runner = await synod.runner();
    const access = { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: (await synod.client('delegate')).token };
    expect((await doctor([], access)).slice(-2)).toEqual(
      like(/^ok server: Synod .* answers/, /^ok .*test-runner offers script/),
    );
    appendFileSync(runner.configFile, '\n');
    expect((await doctor([], access)).slice(-1)).toEqual(like(/^warning .*was edited. Restart it/));
    expect((await doctor([], runner.access)).slice(-1)).toEqual(like(/^ok server: .*knows the token/));
  });

  test('a token that the server does not know is a problem', async () => {
    const lines = await doctor([], { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: 'not-a-token' });
    expect(problemsIn(lines)).toEqual(like(/server: .*Set SYNOD_TOKEN/));
  });

  test("with a server's own settings, it finds what that runs on", async () => {
    const lines = linesOf(await synod.cli(['doctor', '--json']));
    const expected =
      synod.backing === 'cluster'
        ? like(/^ok .*MongoDB/, /^ok .*NATS/)
        : like(/^ok server: Synod .* answers/);
    expect(lines).toEqual(expect.arrayContaining(expected));
  });
});
