import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findOrFetchBinary, freePort } from '../servers/index.ts';
import { builtCli, repositoryRoot } from '../support/cli.ts';
import { createAgentHome, ScriptedModel } from './support/index.ts';

const MANIFEST = { name: 'shop', scripts: { test: 'node --test' } };
const WITH_LIB = JSON.stringify({ ...MANIFEST, dependencies: { rates: 'file:rates' } });
const OWN_TEST = `
const assert = require('node:assert');
assert.equal(require('./cart.js')(10), 15);
assert.equal(require('node:fs').readFileSync('label.bin', 'latin1'), 'label\\0with shipping');
assert.match(String(require('node:child_process').execSync('git describe --tags')), /^v1.0/);`;

/** The lines of the shell blocks under a heading of the README. */
function commandsUnder(heading) {
  const section = readFileSync(join(repositoryRoot, 'README.md'), 'utf8')
    .split(`## ${heading}`)[1]
    .split('\n## ')[0];
  return [...section.matchAll(/```sh\n(.*?)\n```/gs)].map(([, block]) => block.split('\n'));
}

test("the README's ticket-to-patch flow leaves the right bytes in a real repository", async () => {
  const model = await ScriptedModel.start();
  const home = createAgentHome(model.url);
  onTestFinished(async () => {
    await model.stop();
    home.remove();
  });
  const tools = home.folder();
  symlinkSync(join(dirname(process.execPath), 'npm'), join(tools, 'npm'));
  symlinkSync(await findOrFetchBinary('git-lfs'), join(tools, 'git-lfs'));
  writeFileSync(join(tools, 'synod'), `#!/bin/sh\nexec node '${builtCli()}' "$@"\n`, { mode: 0o755 });
  const PATH = [tools, home.variables.PATH].join(delimiter);
  const env = { ...home.variables, PATH, SYNOD_PORT: String(await freePort()) };
  const sh = (cwd, script) =>
    execFileSync('bash', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  const write = (folder, files) => {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  };
  /** Resolves to the Ctrl-C, once the command has printed `words`. */
  async function leaveRunning(cwd, command, words) {
    const child = spawn('bash', ['-c', `exec ${command}`], { cwd, env });
    onTestFinished(() => void child.kill('SIGKILL'));
    let printed = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
    await expect.poll(() => printed, { timeout: 110_000 }).toMatch(words);
    return () => child.kill('SIGINT') && once(child, 'close');
  }

  const [shop, rates] = [home.folder(), home.folder()];
  write(home.variables.HOME, { '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n' });
  write(rates, {
    'package.json': '{"name": "rates", "version": "1.0.0"}',
    'index.js': 'exports.shipping = 0;\n',
  });
  write(shop, {
    'package.json': JSON.stringify(MANIFEST),
    '.gitignore': 'node_modules\n',
    'cart.js': 'module.exports = (sum) => sum;\n',
    'label.bin': 'label\0',
  });
  sh(
    rates,
    `git config --global user.name Test; git config --global user.email test@example.com; git lfs install
    git init; git add .; git commit -m Rates`,
  );
  sh(
    shop,
    `git init; git lfs track '*.bin'; npm install; git -c protocol.file.allow=always submodule add ../${basename(rates)} rates
    git add .; git commit -m Shop; git tag v1.0`,
  );
  write(shop, { 'cart.test.js': OWN_TEST, 'cart.js': '// Mine.\nmodule.exports = (sum) => sum;\n' });

  const author = model.script(
    [
      {
        shell: `echo '${WITH_LIB}' > package.json; echo 'exports.shipping = 5;' > rates/index.js
          sed -i "s/=> sum/=> sum + require('rates').shipping/" cart.js; printf 'with shipping' >> label.bin`,
      },
      { text: 'Added shipping.' },
      { shell: 'npm install' },
      { text: 'Updated the lock file.' },
    ],
    '<role>\\nauthor',
  );
  const approved = { json: { verdict: 'approved', findings: [] } };
  model.script([approved, approved], '<role>\\ncritic');

  const [[configure, serve], [start, watch, ...rest]] = commandsUnder('From a ticket to a patch');
  sh(shop, configure);
  const stopServer = await leaveRunning(shop, serve, /http:\/\/127/);
  const withRun = `run=${sh(shop, `${start}\necho $run`)}`;
  const stopWatching = await leaveRunning(
    shop,
    `env ${withRun.trim()} bash -c 'exec ${watch.split('#')[0]}'`,
    /asks for|failed/,
  );
  await stopWatching();
  const printed = sh(shop, withRun + rest.join('\n'));
  await stopServer();

  expect(author.requests[2].conversation).toMatch(/failed_setup.*in sync/s);
  expect(printed).toContain('Changed 5 files');
  expect(
    ['cart.js', 'rates/index.js', 'label.bin', 'cart.test.js'].map((name) =>
      readFileSync(join(shop, name), 'latin1'),
    ),
  ).toEqual([
    "// Mine.\nmodule.exports = (sum) => sum + require('rates').shipping;\n",
    'exports.shipping = 5;\n',
    'label\0with shipping',
    OWN_TEST,
  ]);
  expect(sh(shop, 'npm ci && npm test')).toContain('pass 1');
  expect(sh(shop, 'git diff --cached --name-only; git stash list')).toBe('');
});
