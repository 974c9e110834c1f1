import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repositoryRoot } from '../support/cli.ts';

test('the Python worker stops when it is told to, though Synod is down', async () => {
  const proxy = createServer((_request, response) => response.writeHead(502).end()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const worker = spawn('python3', [join(repositoryRoot, 'examples/workers/worker.py')], {
    env: {
      PATH: process.env.PATH,
      SYNOD_URL: `http://127.0.0.1:${proxy.address().port}`,
      SYNOD_TOKEN: 'any',
    },
  });
  onTestFinished(() => {
    worker.kill('SIGKILL');
    proxy.close();
  });

  await once(worker.stderr, 'data');
  worker.kill('SIGTERM');
  expect(await once(worker, 'exit')).toEqual([0, null]);
});
