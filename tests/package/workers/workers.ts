import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SynodClient } from '@synod/client';
import { expect, onTestFinished } from 'vitest';
import { repositoryRoot, type ServerProcess } from '../../support/cli.ts';
import { run } from '../shell.ts';

class Worker {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<unknown[]>;
  private readonly lines: AsyncIterator<string>;
  stderr = '';

  constructor(cwd: string, [program = '', ...args]: string[], variables: Record<string, string>) {
    this.child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, ...variables } });
    this.ended = once(this.child, 'close');
    this.lines = createInterface(this.child.stdout)[Symbol.asyncIterator]();
    this.child.stderr.on('data', (text) => {
      this.stderr += text;
    });
    onTestFinished(() => void this.child.kill('SIGKILL'));
  }

  async line(): Promise<string> {
    const { done, value } = await this.lines.next();
    if (done) throw new Error(`The worker has ended:\n${this.stderr}`);
    return value;
  }
}

/** Against the installed declarations alone, which are themselves checked. */
async function compile(project: string): Promise<void> {
  cpSync(join(project, 'node_modules/synod/examples/workers'), project, { recursive: true });
  for (const name of ['trial.mts', 'trial.py']) cpSync(new URL(name, import.meta.url), join(project, name));
  const tools = join(repositoryRoot, 'node_modules');
  const options = '--strict --module nodenext --target es2022 --lib es2022 --types node --typeRoots'.split(
    ' ',
  );
  await run(
    project,
    join(tools, '.bin/tsc'),
    ...options,
    join(tools, '@types'),
    'worker.mts',
    'trial.mts',
  ).catch(({ stdout }) => expect.fail(stdout));
}

/** In a project that has installed the package, the guide's workers finish runs through a lost lease and a restart. */
export async function expectWorkersToWork(
  project: string,
  server: ServerProcess,
  token: string,
): Promise<void> {
  const bundle = readFileSync(join(project, 'node_modules/synod/apps/cli/dist/client.js'), 'utf8');
  expect(
    bundle.match(/^\/\/ .*(services|eventing|telemetry|libs\/harness)\/.*|^import .* from "(?!node:).*/gm),
  ).toBeNull();
  await compile(project);
  const synod = new SynodClient({ url: server.url, token });
  const start = (...command: string[]): Worker =>
    new Worker(project, command, { SYNOD_URL: server.url, SYNOD_TOKEN: token });

  const input = { questions: ['Why retry?', ' What is\r\na “lease”? '] };
  const { run_id: first } = await synod.call('council.start_run', { harness_id: 'fan-out', input });
  const [guides, python] = [start(process.execPath, 'worker.mjs'), start('python3', 'trial.py')];
  const pythonsLease = await python.line();
  guides.child.kill('SIGTERM');
  expect([await guides.ended, guides.stderr]).toEqual([[0, null], '']);

  const typescript = start(process.execPath, 'trial.mjs');
  const second = await typescript.line();
  const held = new Map([
    [python, pythonsLease],
    [typescript, await typescript.line()],
  ]);
  for (const [worker, lease_token] of held) {
    await synod.call('work.release', { lease_token });
    expect([await worker.line(), await worker.line()]).toEqual(['lease.lost', 'working']);
  }

  await server.stop('SIGKILL');
  for (const worker of held.keys()) {
    worker.child.stdin.write('\n');
    await expect.poll(() => worker.stderr, { timeout: 120_000 }).toContain('unavailable');
  }
  await server.start();

  const ending = (run_id: unknown): Promise<unknown> =>
    synod.call('council.get_run', { run_id, wait_ms: 120_000 });
  expect(await ending(first)).toMatchObject({
    output: { summary: 'That question has 2 words. That question has 4 words.' },
  });
  expect(await ending(second)).toMatchObject({ output: { summary: 'It is.' }, usage: { tokens: 7 } });
  python.child.kill('SIGTERM');
  for (const worker of held.keys()) expect(await worker.ended).toEqual([0, null]);
}
