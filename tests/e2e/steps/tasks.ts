import { getTaskResult, getTaskStatus, runSubagent } from '@synod/contracts';
import { expect } from 'vitest';
import { NAME_PROCESS } from '../../support/processes.mjs';

export { isRunning } from '../../support/processes.mjs';

export const PATIENTLY = { timeout: 60_000, interval: 100 };
/** For a lease or a limit whose end a test waits for. What must happen within it has time to, also on a busy machine. */
export const SHORT_SEC = 6;

/** Starts a child, prints both process ids, and stays. */
export const LINGER = `
  const child = child_process.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' });
  console.log('pids', ...[process.pid, child.pid].map(${NAME_PROCESS}));
  setInterval(() => {}, 1000);`;

/** Tells of what it has used so far. */
export const SPEND = `fs.writeFileSync(process.env.SYNOD_USAGE_FILE, '{"tokens": 1200, "cost_usd": 0.25}');`;
export const SPENT = { usage: { tokens: 1200, cost_usd: 0.25 } };

/** Stays until the file `go` appears in the given folder. */
export const until = (folder) =>
  `const timer = setInterval(() => fs.existsSync(${JSON.stringify(`${folder}/go`)}) && clearInterval(timer), 20);`;

export const queue = async (client, args) => (await client.call(runSubagent, args)).run_id;

export async function ended(client, run_id) {
  expect(await client.call(getTaskStatus, { run_id, wait_ms: 25_000 })).toMatchObject({ is_terminal: true });
  return client.call(getTaskResult, { run_id, include_output: true });
}

export const run = async (client, args) => ended(client, await queue(client, args));

export async function untilStatus(client, run_id, expected) {
  await expect.poll(() => client.call(getTaskStatus, { run_id }), PATIENTLY).toMatchObject(expected);
  return client.call(getTaskStatus, { run_id });
}

export function pidsIn(text) {
  return /pids ([\d-]+) ([\d-]+)/.exec(text).slice(1);
}

/** Resolves once a task that runs `LINGER` has shown its process ids. */
export async function lingering(client, run_id) {
  const status = await untilStatus(client, run_id, {
    recent_output_tail: expect.stringMatching(/pids [\d-]+ [\d-]+/),
  });
  return pidsIn(status.recent_output_tail);
}
