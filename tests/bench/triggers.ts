import { createHmac } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyHarness, DEFAULT_ORG, putTrigger } from '@synod/contracts';
import type { Caller } from './caller.ts';
import { quantile, shown, sum, table } from './report.ts';
import { cpuMsDuring, residentMiB, untilSettled } from './resources.ts';
import type { Scenario } from './scenario.ts';
import { onStage, type Processes, withoutLoad } from './stage.ts';
import { chainOf, HARNESS_KEY, inLanes } from './steps/load.ts';

const SECRET = 'the-secret-of-the-benchmark';
const SENDERS = 64;

/** Percent of a core: in all, and for each process. */
async function idleShares(processes: Processes, seconds: number): Promise<number[]> {
  const cpu = Object.values(await cpuMsDuring(processes, () => sleep(seconds * 1000)));
  return [sum(cpu), ...cpu].map((ms) => ms / (10 * seconds));
}

function row(label: string, figures: number[]): string[] {
  return [label, ...figures.map((figure) => shown(figure, 1))];
}

async function idleSchedules(
  operator: Caller,
  processes: Processes,
  count: number,
  seconds: number,
): Promise<string> {
  await untilSettled(processes);
  const before = await idleShares(processes, seconds);
  const hour = (new Date().getUTCHours() + 12) % 24;
  let number = 0;
  await inLanes(count, 32, () => {
    const schedule = { cron: `${++number % 60} ${hour} * * *` };
    return operator.call(putTrigger, { key: `daily-${number}`, harness_id: HARNESS_KEY, schedule });
  });
  await untilSettled(processes);
  const after = await idleShares(processes, seconds);
  const added = after.map((share, at) => share - (before[at] ?? 0));
  const rows = [row('No schedules', before), row(`${count} schedules`, after), row('What they add', added)];
  const rss = Object.entries(processes).map(([name, pid]) => `${name} ${shown(residentMiB(pid), 0)}`);
  return `${table(['% of a core', 'total', ...Object.keys(processes)], rows)}\n\nRSS MiB: ${rss.join(', ')}.`;
}

async function webhooks(operator: Caller, processes: Processes, count: number): Promise<string> {
  const webhook = { verify: 'github', secret: 'bench' } as const;
  const input = '{"number": event.body.number}';
  const { url = '' } = await operator.call(putTrigger, {
    key: 'hook',
    harness_id: HARNESS_KEY,
    input,
    webhook,
  });
  const agent = new Agent({ keepAlive: true });
  const runs = new Set<string>();
  const tookMs: number[] = [];
  let sent = 0;

  async function post(): Promise<void> {
    const body = JSON.stringify({ number: ++sent, text: 'x'.repeat(4000) });
    const signature = createHmac('sha256', SECRET).update(body).digest('hex');
    const headers = { 'x-hub-signature-256': `sha256=${signature}`, 'x-github-delivery': String(sent) };
    const startMs = performance.now();
    const answer = await new Promise<string>((resolve, reject) => {
      request(url, { method: 'POST', agent, headers }, (response) => resolve(text(response)))
        .on('error', reject)
        .end(body);
    });
    const { run_id } = JSON.parse(answer);
    if (!run_id || runs.has(run_id)) throw new Error(`A webhook was answered with ${answer}`);
    runs.add(run_id);
    tookMs.push(performance.now() - startMs);
  }

  await inLanes(Math.ceil(count / 4), SENDERS, post);
  tookMs.length = 0;
  const startMs = performance.now();
  const cpu = Object.values(await cpuMsDuring(processes, () => inLanes(count, SENDERS, post)));
  const perSecond = (1000 * count) / (performance.now() - startMs);
  agent.destroy();
  const figures = [perSecond, quantile(tookMs, 0.5), quantile(tookMs, 0.99)].map((figure) =>
    shown(figure, 0),
  );
  const each = [sum(cpu), ...cpu].map((ms) => ms / count);
  return [
    table(['Webhooks', 'runs/s', 'p50 ms', 'p99 ms'], [[String(count), ...figures]]),
    table(['CPU ms', 'total', ...Object.keys(processes)], [row('A webhook', each)]),
  ].join('\n\n');
}

/** What schedules cost while none is due, and how fast signed webhooks start runs. */
export const scenario: Scenario<'schedules' | 'seconds' | 'webhooks'> = {
  sizes: { schedules: 10_000, seconds: 20, webhooks: 3000 },
  run: (sizes) =>
    onStage(async ({ callerWith, processes, deployment }) => {
      const operator = await callerWith('builder', 'operator');
      await operator.call(applyHarness, { document: JSON.stringify(chainOf(1)) });
      const secrets = join(deployment.access.variables.SYNOD_SECRETS_DIR as string, DEFAULT_ORG);
      mkdirSync(secrets, { recursive: true });
      writeFileSync(join(secrets, 'bench'), SECRET);
      return [
        'Daily schedules, none of which is due.',
        await idleSchedules(operator, withoutLoad(processes), sizes.schedules, sizes.seconds),
        `Then ${SENDERS} senders post 4 kB each, signed as GitHub does. A quarter as many went before, to warm up.`,
        await webhooks(operator, processes, sizes.webhooks),
      ].join('\n\n');
    }),
};
