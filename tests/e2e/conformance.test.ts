import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resultOf } from '../support/cli.ts';
import { describeOnBothBackings, repositoryRoot } from '../support/index.ts';
import { startIngress } from '../support/ingress.ts';

const suite = createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/dist/index.js');

/** The manual's table: the first row is what passes, and each other row gives a reason for leaving some out. */
const [passing, ...leftOut] = readFileSync(join(repositoryRoot, 'docs/tested.md'), 'utf8')
  .split('## MCP conformance')[1]
  .match(/^\| `[^|]+/gm)
  .map((cell) => cell.match(/(?<=`)[a-z][\w-]+(?=`)/g));

describeOnBothBackings('the official MCP conformance suite', (synod) => {
  test('passes where it applies, and the manual accounts for every scenario', async () => {
    // The suite cannot send a token, so a proxy adds one.
    const ingress = await startIngress();
    onTestFinished(ingress.close);
    ingress.route(synod.urls, { authorization: `Bearer ${synod.admin.token}` });
    const dir = mkdtempSync(join(tmpdir(), 'synod-conformance-'));
    onTestFinished(() => rmSync(dir, { recursive: true }));

    const args = ['server', '--url', `${ingress.url}/mcp`, '--suite', 'all', '--output-dir', dir];
    const { stderr } = await resultOf(spawn(process.execPath, [suite, ...args], { env: {}, cwd: dir }));
    const checks = Object.fromEntries(
      readdirSync(dir).map((name) => [
        /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(name)[1],
        JSON.parse(readFileSync(join(dir, name, 'checks.json'), 'utf8')),
      ]),
    );

    expect(Object.keys(checks).sort(), stderr).toEqual([...passing, ...leftOut.flat()].sort());
    for (const scenario of passing) {
      const outcomes = checks[scenario].map(({ status, errorMessage }) => errorMessage ?? status);
      expect(new Set(outcomes), scenario).toEqual(new Set(['SUCCESS']));
    }
  });
});
