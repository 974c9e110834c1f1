import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { faultsOf } from './faults.ts';
import { readPage } from './markdown.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, 'docs'), { recursive: true }).map((name) => join('docs', name)),
].filter((name) => name.endsWith('.md'));

test.each(pages)('the examples and links of %s hold', (name) => {
  expect(faultsOf(join(root, name), readFileSync(join(root, name), 'utf8'))).toEqual([]);
});

test("the manual's index links to every page but the generated ones of each toolset", () => {
  const { links } = readPage(readFileSync(join(root, 'docs/README.md'), 'utf8'));
  const listed = ['docs/README.md', ...links.map(({ text }) => join('docs', text))];
  const manual = pages.filter((name) => /^docs\/(?!reference\/operations\/)/.test(name));
  expect(manual.filter((name) => !listed.includes(name))).toEqual([]);
});

const fenced = (info, text) => `\`\`\`${info}\n${text}\n\`\`\``;
const faultsIn = (text) => faultsOf(join(root, 'page.md'), `# A \`page\`!\n\n${text}\n`);

test.each([
  [fenced('yaml', 'key: a\nnodes:\n  done: { type: ned }'), /^6: .*ned/],
  [fenced('json work.claim', '{"agent": "a"}'), /^4: Unknown argument "agent"/],
  [fenced('json work.grab', '{}'), /^4: There is no operation work.grab/],
  [
    fenced('sh', `curl $URL/v1/work.claim \\\n  --data '{\n"agent_id": "a", "wait": 1}'`),
    /Unknown argument "wait"/,
  ],
  [fenced('sh', 'cd there\nA="b c" npx synod dev \\\n  --prot 1'), /^5: .*unknown option '--prot'/],
  [fenced('console', '$ true && synod serve'), /missing required argument/],
  [fenced('ts examples/workers/worker.mts', 'await wrok();'), /^4: This is not what/],
  ['    synod dev --port http', /^3: .*0 to 65535/],
  ['Run `synod devv`.', /^3: synod has no command devv/],
  ['Run `synod dev [--prot N]`.', /synod dev has no option --prot/],
  ['[a](docs/nothing.md)', /^3: There is no file/],
  ['[`a`](README.md#nothing)', /no heading/],
  ['[a](#nothing)', /no heading/],
])('%j is found faulty', (text, fault) => {
  expect(faultsIn(text)).toContainEqual(expect.stringMatching(fault));
});

test.each([
  fenced('sh', `synod dev --data "my data" --port 0 >log 2>&1 & # synod devv\nsynod --help | less`),
  fenced('yaml', 'nodes:\n  part: { type: agent_task }'),
  fenced('text', 'synod: it failed [a](nothing)'),
  'Use `synod serve NAME…`, `[a](nothing)`, [this](#a-page) or [that](https://example.com).',
])('%j passes', (text) => {
  expect(faultsIn(text)).toEqual([]);
});
