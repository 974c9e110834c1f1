import { parseArgs } from 'node:util';
import { serviceNames } from '@synod/contracts';
import { systemClock } from '@synod/eventing';
import { z } from 'zod';
import { isolatedCluster, startMongo, startNats } from '../../servers/index.ts';
import type { ServerProcess } from '../../support/cli.ts';
import { Deployment } from '../../support/deployment.ts';
import { callThrough } from '../chaos/subject.ts';
import { Random } from '../random.ts';
import { Fleet } from './fleet.ts';

const text = { type: 'string' } as const;
const options = z
  .object({
    children: z.coerce.number().int().min(24).max(8000).default(400),
    'at-once': z.coerce.number().int().min(1).default(40),
    together: z.boolean().default(false),
  })
  .parse(parseArgs({ options: { children: text, 'at-once': text, together: { type: 'boolean' } } }).values);

const [mongo, nats] = await Promise.all([startMongo(), startNats()]);
const deployment = new Deployment({
  cluster: isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url }),
  together: options.together,
});

function kill(name: string, processes: ServerProcess[]): () => Promise<void> {
  return async () => {
    console.log(`kill: ${name}`);
    await Promise.all(processes.map((server) => server.stop('SIGKILL')));
    await deployment.start();
  };
}

try {
  await deployment.start();
  const faults = (options.together ? [undefined] : serviceNames).flatMap((service) => {
    const replicas = deployment.processes(service);
    const name = service ?? 'replica';
    return [
      ...replicas.map((server, at) => kill(`${name} ${at + 1}`, [server])),
      kill(`every ${name}`, replicas),
    ];
  });
  const random = new Random(1);
  const { adminToken } = deployment.access;
  const subject = {
    clock: systemClock,
    random,
    adminToken,
    call: callThrough(() => deployment.processes('gateway'), random),
  };
  const fleet = new Fleet(subject, { children: options.children, atOnce: options['at-once'] });
  console.log(`${faults.length} kills: ${await fleet.run(faults)}`);
} finally {
  await deployment.remove().finally(() => Promise.all([mongo.stop(), nats.stop()]));
}
