import { createToken } from '@synod/contracts';
import { putBubblewrapOnPath } from '../servers/index.ts';
import { TestRunner } from '../support/runner.ts';
import type { Stage } from './stage.ts';

/** Runs `use` while one runner is joined to the stage over NATS. */
export async function withRunner<Result>(
  { deployment, callerWith }: Stage,
  config: Record<string, unknown>,
  use: (runner: TestRunner) => Promise<Result>,
): Promise<Result> {
  await putBubblewrapOnPath();
  const admin = await callerWith('admin');
  const { token } = await admin.call(createToken, { name: 'runner', roles: ['runner'] });
  const { SYNOD_NATS_URL = '', SYNOD_NATS_NAMESPACE = '' } = deployment.access.variables;
  const runner = new TestRunner(
    { config },
    { SYNOD_URL: SYNOD_NATS_URL, SYNOD_NATS_NAMESPACE, SYNOD_TOKEN: token },
  );
  try {
    await runner.process.start();
    return await use(runner);
  } finally {
    await runner.remove();
  }
}
