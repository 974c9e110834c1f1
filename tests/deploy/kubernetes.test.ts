import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { connect } from '@nats-io/transport-node';
import { natsAddress } from '@synod/eventing/cluster';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chain, claimFrom, historyOf, listAll, task, workOn } from '../e2e/steps/runs.ts';
import { run } from '../e2e/steps/tasks.ts';
import { Authority } from '../servers/index.ts';
import { isQuick } from '../support/cli.ts';
import { scriptExecutor } from '../support/runner.ts';
import { ApiServer } from './support/api-server.ts';
import { type Image, replayImages } from './support/images.ts';
import { Kubelet } from './support/kubelet.ts';
import { clientOf, mongodbScript, newSecrets, secret, servicePods, tlsSecret } from './support/release.ts';
import { programs } from './support/tools.ts';
import { everything } from './support/values.ts';

let api: ApiServer;
let images: Record<string, Image>;
let dir: string;

// A pod has the image's Node, and would not see this machine's by its path.
const script = { command: ['node', ...scriptExecutor.command.slice(1)] };
const runner = { config: { allowed_workspaces: ['~'], executors: { script } } };

/** A kind of the Prometheus operator or of KEDA, without its schema. */
function customKind(kind, group = 'monitoring.coreos.com', version = 'v1') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

async function expectToRunATask(client, runnerPod) {
  const workspace = mkdtempSync(join(runnerPod.plan.env.HOME, 'work-'));
  const result = await run(client, {
    prompt: `fs.writeFileSync('made', 'x')`,
    workspace,
    mode: 'workspace-write',
  });
  expect(result).toMatchObject({ status: 'COMPLETED' });
}

describe.skipIf(!programs)('on a real API server', () => {
  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'synod-deploy-'));
    api = new ApiServer(dir, new Authority(dir));
    await api.start();
  });
  afterAll(async () => {
    await api.stop();
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  });

  test('k8s/ is accepted without a warning, where a laxer pod would draw one', async () => {
    await api.kubectl(['apply', '--kustomize=k8s']);
    await expect(api.kubectl(['create', 'deployment', 'lax', '--image=x', '-n=synod'])).rejects.toThrow(
      'would violate PodSecurity "restricted',
    );
  });

  test('the chart installs with its defaults, and upgrades to every option, without a warning', async () => {
    await api.createNamespace('options');
    await api.create(
      customKind('PodMonitor'),
      customKind('PrometheusRule'),
      customKind('ScaledJob', 'keda.sh', 'v1alpha1'),
    );
    const release = 'a-release-with-the-longest-name-that-helm-will-accept';
    const files = [
      'alerts=deploy/observability/alerts.yaml',
      'dashboard=deploy/observability/dashboard.json',
    ];
    const flags = files.map((file) => `--set-file=monitoring.${file}`);

    expect((await api.install('options', release, {})).stderr).toBe('');
    expect((await api.install('options', release, everything, ...flags)).stderr).toBe('');
    const { stdout } = await api.kubectl([
      'get',
      'ingress,podmonitor,prometheusrule',
      '-n=options',
      '-o=name',
    ]);
    expect(stdout.toString().trim().split('\n')).toHaveLength(3);

    // The job that KEDA would make.
    const scaled = await api.kubectl(['get', 'scaledjob', '-n=options', '-o=json']);
    const [{ spec }] = JSON.parse(scaled.stdout).items;
    await api.create({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { namespace: 'options', name: 'one' },
      spec: spec.jobTargetRef,
    });
  });

  test('runners with user namespaces are accepted where the pod security level allows it', async () => {
    await api.kubectl(['create', 'namespace', 'loose']);
    const sandbox = { mode: 'strict', userNamespaces: true, seccompProfile: 'bubblewrap.json' };
    expect((await api.install('loose', 'synod', { runner: { sandbox } })).stderr).toBe('');
    const { stdout } = await api.kubectl(['get', 'statefulset/synod-runner', '-n=loose', '-o=json']);
    expect(JSON.parse(stdout).spec.template.spec).toMatchObject({
      hostUsers: false,
      containers: [{ securityContext: { procMount: 'Unmasked' } }],
    });
  });

  describe('a release with TLS', () => {
    const secrets = newSecrets();
    const tls = {
      mongodb: { tls: { secretName: 'mongodb-tls' } },
      nats: { tls: { secretName: 'nats-tls' } },
    };
    const admin = () => clientOf(kubelet, secrets['admin-token']);
    let kubelet: Kubelet;

    beforeAll(async () => {
      images = await replayImages(join(dir, 'images'));
      await api.createNamespace('live');
      const certificates = ['mongodb-tls', 'nats-tls', 'client-tls'].map((name) =>
        tlsSecret('live', name, api.authority),
      );
      await api.create(secret('live', 'synod', secrets), ...certificates);
      await api.install('live', 'synod', { ...tls, runner });
      kubelet = new Kubelet(api, 'live', images, dir);
      await kubelet.start('synod-mongodb', 'synod-nats');
      await kubelet.start(...servicePods);
      await kubelet.start('synod-runner');
    });
    afterAll(() => kubelet?.stop());

    test('serves the console, and has a task done by a runner that its service account signs in', async () => {
      const page = await fetch(`http://127.0.0.1:${kubelet.pod('synod-gateway').port('http')}/`);
      expect(page.headers.get('content-type')).toContain('text/html');
      await expectToRunATask(admin(), kubelet.pod('synod-runner'));
      for (const name of [...servicePods, 'synod-runner']) {
        expect(kubelet.pod(name).log()).not.toMatch(/"level":"(warn|error)"/);
      }
      expect([images.synod.user, images['synod-runner'].user]).toEqual(['10001:10001', '10001:10001']);
    });

    test('starts MongoDB so that it logs no slow write, which would quote runs', () => {
      expect(kubelet.pod('synod-mongodb').log()).toMatch(/"slowOpSampleRate":0(\.0)?[,}]/);
    });

    test("keeps the runner's NATS user from the other services", async () => {
      const { SYNOD_URL, SYNOD_NATS_CA_FILE } = kubelet.pod('synod-runner').plan.env;
      const nats = await connect(natsAddress(SYNOD_URL, { caFile: SYNOD_NATS_CA_FILE }));
      onTestFinished(() => nats.close());
      await expect(nats.subscribe('synod.commit.>').closed).resolves.toMatchObject({
        message: expect.stringContaining('Permissions Violation'),
      });
    });

    test('shares its servers with a release that takes them as external', async () => {
      const urls = {
        'mongodb-url': `mongodb://synod:${secrets['mongodb-password']}@synod-mongodb:27017/synod?directConnection=true`,
        'nats-url': `tls://services:${secrets['nats-password']}@synod-nats:4222`,
      };
      await api.create(secret('live', 'external', { ...urls, 'admin-token': secrets['admin-token'] }));
      const external = (server) => ({
        bundled: false,
        tls: { ...server.tls, clientSecretName: 'client-tls' },
      });
      await api.install('live', 'other', {
        secretName: 'external',
        mongodb: external(tls.mongodb),
        nats: external(tls.nats),
        runner: { ...runner, transport: 'http', org: 'acme' },
      });
      await kubelet.start('other-synod-gateway');
      await kubelet.start('other-synod-runner');

      const { token } = await admin().call('admin.create_token', {
        name: 'a',
        org: 'acme',
        roles: ['delegate'],
      });
      await expectToRunATask(
        clientOf(kubelet, token, 'other-synod-gateway'),
        kubelet.pod('other-synod-runner'),
      );
      expect(await kubelet.pod('other-synod-runner').stop()).toBe(0);
    });

    test.skipIf(isQuick)(
      'is backed up while it works, and restored into a new release with the defaults',
      async () => {
        const before = admin();
        const { token } = await before.call('admin.create_token', { name: 'agent', roles: ['worker'] });
        const document = JSON.stringify(chain({ first: task, second: task }));
        const { version_id } = await before.call('harness.apply', { document });
        const start = async () => (await before.call('council.start_run', { version_id })).run_id;
        const run_id = await start();
        const { lease_token } = await claimFrom(clientOf(kubelet, token), run_id);
        const content = randomBytes(2_500_000);
        const { artifact_id } = await before.upload({ run_id, name: 'data.bin' }, content);
        const history = await historyOf({ admin: before }, run_id);

        let archive: Buffer | undefined;
        const backup = mongodbScript(kubelet, 'backup').then(({ stdout }) => (archive = stdout));
        const writes = expect.poll(() => start().then(() => archive !== undefined)).toBe(true);
        await Promise.all([backup, writes]);
        const lost = await start();
        await expect(mongodbScript(kubelet, 'restore', archive)).rejects.toThrow('Synod is still connected');
        await expect(mongodbScript(kubelet, 'restore', archive.subarray(0, -99))).rejects.toThrow(
          'not a whole',
        );
        expect(await before.call('council.get_run', { run_id: lost })).toMatchObject({ run_id: lost });

        const newSecret = newSecrets();
        await api.createNamespace('restored');
        await api.create(secret('restored', 'synod', newSecret));
        await api.install('restored', 'synod', {});
        const restored = new Kubelet(api, 'restored', images, dir);
        onTestFinished(() => restored.stop());
        await restored.start('synod-mongodb', 'synod-nats');
        await restored.start(...servicePods);
        const other = JSON.stringify(chain({ only: task }));
        const replaced = await clientOf(restored, newSecret['admin-token']).call('harness.apply', {
          document: other,
        });

        for (const code of await Promise.all(servicePods.map((name) => restored.pod(name).stop())))
          expect(code).toBe(0);
        await restored.pod('synod-nats').stop();
        await restored.start('synod-nats');
        expect(String((await mongodbScript(restored, 'restore', archive)).stdout)).toContain('suspended');
        await restored.start(...servicePods);
        await restored.start('synod-runner');

        const [after, agent] = [clientOf(restored, newSecret['admin-token']), clientOf(restored, token)];
        expect(await historyOf({ admin: after }, run_id)).toEqual(history);
        expect(content.equals(await buffer(await after.download(artifact_id)))).toBe(true);
        await expect(after.call('council.get_run', { run_id: lost })).rejects.toMatchObject({
          code: 'not_found',
        });
        await expect(
          after.call('council.start_run', { version_id: replaced.version_id }),
        ).rejects.toMatchObject({ code: 'not_found' });
        await expect(agent.call('auth.whoami')).rejects.toThrow('suspended');
        await after.call('admin.resume_tokens');
        await expect.poll(() => agent.call('auth.whoami')).toMatchObject({ principal: 'agent' });
        await agent.call('work.complete', { lease_token, output: {} });
        await workOn(agent, run_id);
        const listed = () => listAll(after, 'council.list_runs', 'runs');
        await expect.poll(listed).toContainEqual(expect.objectContaining({ run_id, status: 'completed' }));

        // No list is ahead of the events, as one could be in a dump without the oplog.
        const { stdout } = await restored.pod('synod-projector').exec(['synod', 'rebuild-views']);
        expect(stdout.toString()).toContain('removed: 0');
      },
    );

    test.skipIf(isQuick)('carries its revocations into a backup that is restored over it', async () => {
      const create = (name) => admin().call('admin.create_token', { name, org: 'acme', roles: ['viewer'] });
      const [kept, leaked] = [await create('kept'), await create('leaked')];
      const { stdout: archive } = await mongodbScript(kubelet, 'backup');
      await admin().call('admin.revoke_token', { token_id: leaked.token_id });

      await Promise.all([...servicePods, 'other-synod-gateway'].map((name) => kubelet.pod(name).stop()));
      expect(String((await mongodbScript(kubelet, 'restore', archive)).stdout)).toContain('carried over');
      await kubelet.start('synod-gateway');
      expect(await clientOf(kubelet, kept.token).call('auth.whoami')).toMatchObject({ principal: 'kept' });
      await expect(clientOf(kubelet, leaked.token).call('auth.whoami')).rejects.toThrow('revoked');
    });
  });
});
