import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from './load.ts';
import { parseSettings } from './parse.ts';

const variable = (name) => `$\{${name}}`;

function load(content) {
  const dir = mkdtempSync(join(tmpdir(), 'synod-config-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'runner.yaml'), content);
  return loadConfig(join(dir, 'runner.yaml'), { variables: {}, homeDir: '/home/ada' }).then(
    ({ settings }) => ({ dir, settings }),
  );
}

const text = 'name: büro\r\nslots: 2\r\n';
test.each([
  ['UTF-8 with CRLF', Buffer.from(text)],
  ['UTF-8 with CR alone', Buffer.from(`# Mine\r${text.replaceAll('\n', '')}`)],
  ['UTF-8 with a byte order mark', Buffer.from(`\ufeff${text}`)],
  ['UTF-16LE', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('a config may be written in %s', async (_, bytes) => {
  expect((await load(bytes)).settings).toMatchObject({ name: 'büro', slots: 2 });
});

test.each(['', '# nothing yet\n', 'projects:\nexecutors:\n'])(
  'what is left empty has its default (%#)',
  (empty) => {
    expect(parseSettings(empty, 'f', {})).toMatchObject({ slots: 4, projects: {}, executors: {} });
  },
);

test("paths are relative to the config's folder or the home folder", async () => {
  const { dir, settings } = await load(
    'allowed_workspaces: [repos, ~/src]\nexecutors: { mine: { command: [node, ./agent.mjs] } }',
  );
  expect(settings.allowed_workspaces).toEqual([join(dir, 'repos'), '/home/ada/src']);
  expect(settings.executors.mine.command).toEqual(['node', join(dir, 'agent.mjs')]);
});

test("variables are filled in as text, but not in a command, which may be a shell's", () => {
  const mine = {
    command: ['sh', '-c', variable('X')],
    env: { A: variable('KEY'), B: `$${variable('KEY')}` },
  };
  const settings = parseSettings(JSON.stringify({ executors: { mine } }), 'f', { KEY: 'a: [b' });
  expect(settings.executors.mine).toEqual({ ...mine, env: { A: 'a: [b', B: variable('KEY') } });
});

test('what only looks like a number or a boolean reaches an agent as it was written', () => {
  const { name, executors, subagents } = parseSettings(
    `name: 007
executors: { mine: { command: [sleep, 0.50, true], env: { V: 1.10, ID: 123456789012345678901, ON: True } } }
subagents: { codex: { config: { model: 5.10, fast: true } } }`,
    'f',
    {},
  );
  expect(name).toBe('007');
  expect(executors.mine).toEqual({
    command: ['sleep', '0.50', 'true'],
    env: { V: '1.10', ID: '123456789012345678901', ON: 'True' },
  });
  expect(subagents.codex.config).toEqual({ model: '5.10', fast: true });
});

test('so does a key, and an entry of a list that is shared', () => {
  const text = `capabilities: &words [echo, 3.10, null, ~]
executors: { 1e1: &first { command: *words, model: 5.10 }, 010: { <<: *first } }`;
  const executor = { command: ['echo', '3.10', 'null', '~'], model: '5.10' };
  expect(parseSettings(text, 'f', {}).executors).toEqual({ '1e1': executor, '010': executor });
});

test('a variable can give a number or a boolean, and is filled in whatever its entry is called', () => {
  const setup = { workspace: variable('N'), allow_commands: variable('YES') };
  const config = JSON.stringify({ slots: variable('N'), projects: { setup } });
  expect(parseSettings(config, 'f', { N: '3', YES: 'true' })).toMatchObject({
    slots: 3,
    projects: { setup: { workspace: '3', allow_commands: true } },
  });
});

test.each([
  [`name: ${variable('HOST:-mine')}`, /^f:1:7: A variable takes no default/],
  ['projects: { a: { repo: b, setup: npm ci } }', /setup: .*Write a list/],
  ['projects: { a: { repo: b, allow_commands: yes } }', /Write true or false/],
  ['executors: { my agent: { command: [a] } }', /^f:1:14: .*expected letters, digits/],
  ['name: a\nslots: many', /^f:2:1: slots: expected number/],
  [
    'projects:\n  shop:\n    workspace: /a\n    worksapce: /b',
    /^f:4:5: There is no setting projects.shop.worksapce/,
  ],
  ['projects:\n  shop: {}', /^f:2:3: projects.shop: .*workspace.*repo/],
  ['default_executor: cladue', /^f:1:1: .*choose from claude/],
  ['name: a\nname: b', /^f:2:1: This is not valid YAML/],
  ['name: *nowhere', /^f.*not valid YAML/],
  [Buffer.from('slots: 2', 'utf16le'), /^f:1:1: .*byte-order mark/],
  [Buffer.from(`slots: 2\nname: büro`, 'latin1'), /^f:1:1: .*Save it as UTF-8/],
  ['name:\u00a0a\nslots: 2', /^f:1:1: .*no-break space/],
  ['```yaml\nname: a\n```', /^f:1:1: .*Markdown fence/],
  ['- a', /^f:1:1: The config: expected object/],
  [`name: a${variable('GONE')}`, /^f:1:7: The environment variable GONE is not set/],
])('an error gives its place and its cause (%#)', (bad, message) => {
  expect(() => parseSettings(bad, 'f', {})).toThrow(message);
});

test.each([
  ['"acme/*": { workspace: /srv }', 'a pattern stands for many repositories'],
  ['"acme/../*": { connection: corp }', 'a pattern must match OWNER/NAME'],
  ['shop: { connection: corp }', '`connection` needs `repository`'],
  ['shop: { repo: /srv, repository: acme/shop }', '`repository` needs `connection`'],
  ['shop: { connection: corp, repository: ../x }', 'must be OWNER/NAME'],
  ['acme/shop: { connection: corp, repository: acme/other }', 'is that repository'],
])('the project %s is refused', (entry, words) => {
  expect(() => parseSettings(`projects:\n  ${entry}\n`, 'runner.yaml', {})).toThrow(words);
});
