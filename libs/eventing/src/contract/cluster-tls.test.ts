import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  Authority,
  canStartPrivateServers,
  type LocalServer,
  startMongo,
  startNats,
} from '@synod/tests/servers';
import { beforeAll, describe, expect, test } from 'vitest';
import { type ClusterOptions, openCluster, ServerAwayError } from '../cluster/index.ts';
import { closedAfterTest, log, servers } from './testing/backings.ts';
import { eventually, outcomeOf, patiently } from './testing/signals.ts';

describe.skipIf(!servers || !(await canStartPrivateServers()))('mutual TLS', () => {
  let nats: LocalServer;
  let options: ClusterOptions;
  let stranger: Authority;
  const open = async (changes) => closedAfterTest(await openCluster({ ...options, ...changes }));

  beforeAll(async () => {
    const dir = mkdtempSync(join(tmpdir(), 'synod-tls-'));
    const authority = new Authority(dir);
    const { caFile } = authority;
    const { certFile, keyFile } = authority.issue('server', 'IP:127.0.0.1');
    const pem = join(dir, 'server.pem');
    writeFileSync(pem, readFileSync(certFile, 'utf8') + readFileSync(keyFile, 'utf8'));

    nats = await startNats({
      args: ['--tlsverify', '--tlscert', certFile, '--tlskey', keyFile, '--tlscacert', caFile],
    });
    // It takes plain connections too, by which it is set up. One over TLS needs a certificate.
    const mongo = await startMongo({
      args: ['--tlsMode', 'allowTLS', '--tlsCertificateKeyFile', pem, '--tlsCAFile', caFile],
    });
    const tls = { caFile, ...authority.issue('client') };
    options = { mongodbUrl: mongo.url, mongodbTls: tls, natsUrl: nats.url, natsTls: tls, log };
    stranger = new Authority(dir, 'stranger');
    return async () => {
      await Promise.all([nats.stop(), mongo.stop()]);
      rmSync(dir, { recursive: true });
    };
  });

  test('a server is reached by the address that its certificate names, also after a restart', async () => {
    const { bus, events } = await open();
    await events.ping();
    await bus.serve('builder', async (message) => message);
    await nats.restart();
    await eventually(() => outcomeOf(bus.request('builder', 'hello', patiently))).toBe('hello');
  });

  test.concurrent('a server is refused unless a trusted authority has vouched for its name', async () => {
    const tls = { ...options.natsTls, caFile: stranger.caFile };
    const byName = (url) => url.replace('127.0.0.1', 'localhost');
    await Promise.all([
      expect(open({ natsTls: tls })).rejects.toThrow(/NATS: .*certificate/),
      expect(open({ mongodbTls: tls })).rejects.toThrow(/MongoDB: .*certificate/),
      expect(open({ natsTls: tls })).rejects.not.toBeInstanceOf(ServerAwayError),
      expect(open({ mongodbTls: tls })).rejects.not.toBeInstanceOf(ServerAwayError),
      expect(open({ natsUrl: byName(options.natsUrl) })).rejects.toThrow(/NATS: .*does not match/),
      expect(open({ mongodbUrl: byName(options.mongodbUrl) })).rejects.toThrow(/MongoDB: .*does not match/),
      expect(open({ natsUrl: servers.natsUrl })).rejects.toThrow(/NATS: .*tls/),
      expect(
        open({ mongodbUrl: servers.mongodbUrl.replace(/serverSelectionTimeoutMS=\d+/, '') }),
      ).rejects.toThrow(/MongoDB: .*TLS/),
    ]);
  });

  test.concurrent('a client without a certificate cannot connect', async () => {
    const tls = { caFile: options.natsTls.caFile };
    await Promise.all([
      expect(open({ natsTls: tls })).rejects.toThrow('Could not connect to NATS'),
      expect(open({ mongodbTls: tls })).rejects.toThrow('Could not connect to MongoDB'),
    ]);
  });
});
