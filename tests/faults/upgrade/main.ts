import { parseArgs } from 'node:util';
import { z } from 'zod';
import { putBubblewrapOnPath } from '../../servers/binaries.ts';
import { isolatedCluster, startGitea, startMongo, startNats } from '../../servers/index.ts';
import { Deployment } from '../../support/deployment.ts';
import { Synod } from '../../support/synod.ts';
import { castOf, Upgrade } from './trial.ts';

const text = { type: 'string' } as const;
const { repositories, backing } = z
  .object({
    repositories: z.coerce.number().int().min(1).max(1000).default(60),
    backing: z.enum(['embedded', 'cluster']).default('cluster'),
  })
  .parse(parseArgs({ options: { repositories: text, backing: text } }).values);

await putBubblewrapOnPath();
const gitea = await startGitea();
const [mongo, nats] = backing === 'cluster' ? await Promise.all([startMongo(), startNats()]) : [];
const cluster = mongo && nats && isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url });
const [deployment, synod] = [new Deployment({ cluster, together: true }), new Synod(backing)];
let upgrade: Upgrade | undefined;

try {
  await deployment.start();
  await synod.attach(deployment.access, { own: deployment });
  upgrade = new Upgrade(synod, await castOf(gitea), 'acme');
  await upgrade.prepare(gitea.server.url, Math.ceil(repositories / 10));
  const startMs = performance.now();
  const seconds = (): number => Math.round((performance.now() - startMs) / 1000);
  const summary = await upgrade.run(repositories, (line) => console.error(`${seconds()} s: ${line}`));
  await upgrade.checkNothingLeaked();
  console.log(`${summary}, in ${seconds()} s`);
} finally {
  await synod.detach();
  upgrade?.remove();
  await deployment.remove().finally(() => Promise.all([gitea.server.stop(), mongo?.stop(), nats?.stop()]));
}
