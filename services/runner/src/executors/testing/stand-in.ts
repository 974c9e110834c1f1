import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findExecutors } from '../find-executors.ts';

export const SECRET = 'a-secret-of-the-agent';

/**
 * An executor of the given type whose program is a Node script. The script has `args`, `input` (all of stdin)
 * and `emit(...events)`.
 */
export function standIn(type, source, { config, prices } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'synod-stand-in-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'agent.cjs');
  const prelude = `const fs = require('fs'), args = process.argv.slice(2), input = fs.readFileSync(0, 'utf8');
    const emit = (...events) => events.forEach((event) => console.log(JSON.stringify(event)));`;
  writeFileSync(path, `#!${process.execPath}\n${prelude}\n${source}`, { mode: 0o755 });

  const program = type === 'command' ? { command: [path, '$HOME; two words'] } : { type, path };
  const host = {
    variables: { GEMINI_API_KEY: 'a-key-for-google', SYNOD_TOKEN: 'the-token' },
    secrets: ['the-token'],
  };
  const executor = findExecutors({
    host,
    executors: { mine: { ...program, ...config, env: { MY_SECRET: SECRET, ...config?.env } } },
    prices,
  }).executors.get('mine');

  async function run(options) {
    const printed = { stdout: '', stderr: '', executor_log: '' };
    const sink = (channel, text) => {
      printed[channel] += text;
    };
    return {
      ...(await executor.run({ prompt: 'Go.', folder, mode: 'read-only', sink, ...options })),
      printed,
    };
  }
  return { executor, run };
}
