/** `npm run gitea`: a Gitea to follow the guides on. It is thrown away when this process ends. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type GiteaUser, startGitea } from '../servers/gitea.ts';
import { repositoryRoot } from '../support/cli.ts';

const PORT = 7430;
const TOKENS = '.cache/practice';

function project(name: string, dependencies: object, check: string): Record<string, string> {
  const manifest = { name, private: true, scripts: { test: 'node check.js' }, dependencies };
  return {
    'package.json': `${JSON.stringify(manifest, null, 2)}\n`,
    'check.js': `const assert = require('node:assert');\n\n${check}\n`,
  };
}

const zod = { zod: '^3' };
const hasManifest = "assert.ok(require('./package.json').name);";
const repositories: Record<string, Record<string, string>> = {
  shop: {
    ...project('shop', zod, "assert.equal(require('./cart.js').total(10, 0), 10);"),
    'cart.js': 'exports.total = (items, shipping) => items;\n',
  },
  mail: project('mail', zod, hasManifest),
  pay: project('pay', zod, hasManifest),
  search: project('search', zod, hasManifest),
  // For the fleet guide: one repository needs no upgrade, and one fails its tests after it.
  docs: project('docs', {}, hasManifest),
  ledger: project(
    'ledger',
    zod,
    "assert.equal(require('./package.json').dependencies.zod, '^3', 'The ledger still needs zod 3.');",
  ),
};

async function fill(owner: GiteaUser, bot: GiteaUser): Promise<void> {
  await owner.api('POST', '/orgs', { username: 'acme' });
  const [owners] = await owner.api<{ id: number }[]>('GET', '/orgs/acme/teams');
  await owner.api('PUT', `/teams/${owners?.id}/members/${bot.name}`);
  for (const [name, contents] of Object.entries(repositories)) {
    await owner.api('POST', '/orgs/acme/repos', { name, default_branch: 'main' });
    const files = Object.entries(contents).map(([path, text]) => ({
      operation: 'create',
      path,
      content: btoa(text),
    }));
    await owner.api('POST', `/repos/acme/${name}/contents`, { branch: 'main', message: 'Start', files });
  }
}

const { server, admin: owner, addUser } = await startGitea(PORT);
try {
  const bot = await addUser('synod');
  await fill(owner, bot);
  const password = randomBytes(8).toString('hex');
  await owner.api('PATCH', `/admin/users/${owner.name}`, { login_name: owner.name, password });
  mkdirSync(join(repositoryRoot, TOKENS), { recursive: true });
  for (const { name, token } of [owner, bot])
    writeFileSync(join(repositoryRoot, TOKENS, `${name}-token`), token, { mode: 0o600 });

  console.log(`Gitea is ready at ${server.url}/acme
Sign in as ${owner.name} with the password ${password}
The API tokens of ${owner.name} and ${bot.name} are in ${TOKENS}.

Press Ctrl-C to stop. All that is in this Gitea is then deleted.`);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
} finally {
  await server.stop();
}
