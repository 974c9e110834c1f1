import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { declaredSettings, readSettings } from '@synod/cli/settings';
import { serviceNames } from '@synod/contracts';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { repositoryRoot, version } from '../support/cli.ts';
import { CHART, execute, helm, objectsIn, programs, render } from './support/tools.ts';
import { everything } from './support/values.ts';

const read = (path) => readFileSync(join(repositoryRoot, path), 'utf8');
const find = (objects, kind, name) =>
  objects.find((one) => one.kind === kind && one.metadata.name === `synod-${name}`);
const variablesOf = ({ spec }) =>
  Object.fromEntries(spec.template.spec.containers[0].env.map(({ name, value }) => [name, value]));

function expectOnlyDeclaredSettings(variables) {
  const names = Object.keys(variables).filter((name) => name.startsWith('SYNOD_'));
  expect(Object.keys(declaredSettings)).toEqual(expect.arrayContaining(names));
  readSettings(variables);
}

describe.skipIf(!programs)('the chart', () => {
  test('k8s/ is the chart with its defaults', async () => {
    const manifests = await render();
    const files = {};
    for (const [, name, text] of manifests.matchAll(/^# Source: \S+\/(\S+)\n(.*?)(?=^---|$(?!\n))/gms)) {
      files[name] = `${files[name] ?? ''}---\n${text.trim()}\n`;
    }
    for (const [name, text] of Object.entries(files)) {
      const note = '# Rendered from the chart by `npx vitest run --project deploy manifests -u`.\n';
      await expect(note + text).toMatchFileSnapshot(`../../k8s/${name}`);
    }
    const { resources } = parse(read('k8s/kustomization.yaml'));
    expect(new Set(resources)).toEqual(new Set(['namespace.yaml', ...Object.keys(files)]));
  });

  test("it passes Helm's lint, and has the package's version", async () => {
    await helm(['lint', '--strict', CHART]);
    expect(parse(read('deploy/helm/synod/Chart.yaml'))).toMatchObject({ version, appVersion: version });
  });

  test("it sets only settings that Synod has, and a service's own values win", async () => {
    const objects = objectsIn((await render(everything)).replaceAll('$(POD_NAMESPACE)', 'synod'));
    for (const one of objects.filter(({ spec }) => spec?.template))
      expectOnlyDeclaredSettings(variablesOf(one));

    const gateway = find(objects, 'Deployment', 'gateway');
    expect(readSettings(variablesOf(gateway))).toMatchObject({
      SYNOD_LOG_LEVEL: 'debug',
      SYNOD_MAX_WAIT_MS: 3_000_000,
      SYNOD_PUBLIC_URL: 'https://synod.example.com',
      SYNOD_OIDC_CLIENT_ID: 'console',
      SYNOD_OIDC_CLI_CLIENT_ID: 'cli',
      SYNOD_OIDC_AGENT_ROLES: ['worker', 'delegate'],
      SYNOD_OIDC_GROUP_ROLES: { sre: ['operator'] },
    });
    expect(gateway.spec.replicas).toBe(3);
    expect(find(objects, 'HorizontalPodAutoscaler', 'gateway')).toBeUndefined();
    expect(variablesOf(find(objects, 'Deployment', 'leases')).SYNOD_LOG_LEVEL).toBe('warn');
  });

  test("a runner's pod gets none of the services' secrets, and no server's key", async () => {
    const pod = find(objectsIn(await render(everything)), 'StatefulSet', 'runner').spec.template.spec;
    const keys = pod.containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.key ?? []);
    const files = pod.volumes
      .flatMap(({ projected }) => projected?.sources ?? [])
      .flatMap(({ secret }) => secret.items.map(({ key }) => `${secret.name}/${key}`));
    expect(keys).toEqual(['claude', 'nats-runner-password']);
    expect(files).toEqual([
      'runner-token/token',
      'nats-tls/ca.crt',
      'runner-tls/tls.crt',
      'runner-tls/tls.key',
    ]);
    expect(pod.automountServiceAccountToken).toBe(false);
  });

  test.each([
    ['nats', [...serviceNames, 'runner'], 'nats'],
    ['http', serviceNames, 'gateway'],
  ])('a runner on %s may connect to one part of Synod', async (transport, natsClients, part) => {
    const objects = objectsIn(await render({ runner: { transport } }));
    const peers = (name, direction) =>
      find(objects, 'NetworkPolicy', name)
        .spec[direction].flatMap(({ from, to }) => from ?? to ?? [])
        .flatMap(({ podSelector }) => podSelector?.matchExpressions[0].values ?? []);
    expect(new Set(peers('mongodb', 'ingress'))).toEqual(new Set(serviceNames));
    expect(new Set(peers('nats', 'ingress'))).toEqual(new Set(natsClients));
    expect(peers('runner', 'egress')).toEqual([part]);
  });

  test("only the connector mounts connections' secrets, and it reaches no private range", async () => {
    const connections = {
      secretNames: { acme: 'of-acme' },
      outboundAllow: ['*.corp.example', '10.1.0.0/16'],
    };
    const objects = objectsIn(await render({ connections }));
    const holders = objects.filter((one) => /of-acme|synod-connections/.test(JSON.stringify(one)));
    expect(holders.map(({ metadata }) => metadata.name)).toEqual(['synod-connector']);
    const [{ env, volumeMounts }] = holders[0].spec.template.spec.containers;
    expect(volumeMounts.map(({ mountPath }) => mountPath)).toEqual([
      '/etc/synod/secrets/acme',
      '/etc/synod/secrets/default',
    ]);
    expect(env).toContainEqual({ name: 'SYNOD_OUTBOUND_ALLOW', value: '*.corp.example,10.1.0.0/16' });
    const peers = find(objects, 'NetworkPolicy', 'connector').spec.egress.flatMap(({ to = [] }) => to);
    expect(
      peers.map(({ podSelector, ipBlock }) => podSelector?.matchExpressions[0].values ?? ipBlock.except),
    ).toEqual([['mongodb'], ['nats'], expect.arrayContaining(['10.0.0.0/8', '169.254.0.0/16'])]);
  });

  test('a runner is held by its pod, unless it is to confine its agents, and then only its pod is loosened', async () => {
    const configIn = (objects) => parse(find(objects, 'ConfigMap', 'runner').data['runner.yaml']);
    expect(configIn(objectsIn(await render())).contained).toBe(true);
    expect(parse(read('deploy/runner.yaml')).contained).toBe(true);

    const objects = objectsIn(await render({ runner: { sandbox: { mode: 'basic', userNamespaces: true } } }));
    expect(configIn(objects).contained).toBeUndefined();
    expect(find(objects, 'StatefulSet', 'runner').spec.template.spec).toMatchObject({
      hostUsers: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'Unconfined' } },
      containers: [
        { args: expect.arrayContaining(['--sandbox', 'basic']), securityContext: { procMount: 'Unmasked' } },
      ],
    });
    const loosened = objects.filter((one) => /Unconfined|Unmasked/.test(JSON.stringify(one)));
    expect(loosened.map(({ metadata }) => metadata.name)).toEqual(['synod-runner']);
  });

  test("a job's pod takes one item, keeps nothing, and has a runner's network policy", async () => {
    const objects = objectsIn(await render(everything));
    const { triggers, jobTargetRef } = find(objects, 'ScaledJob', 'runner-job').spec;
    expect(triggers[0].metadata.query).toBe(
      'max(synod_runner_work_waiting{namespace="synod", pod=~"synod-leases-.*"})',
    );
    expect(jobTargetRef.template.spec).toMatchObject({
      runtimeClassName: 'gvisor',
      containers: [{ args: expect.arrayContaining(['--once', '--wait', '60s']) }],
      volumes: expect.arrayContaining([{ name: 'home', emptyDir: { sizeLimit: '20Gi' } }]),
    });
    const policy = (name) => find(objects, 'NetworkPolicy', name).spec;
    expect(policy('runner-job')).toEqual({
      ...policy('runner'),
      podSelector: { matchLabels: jobTargetRef.template.metadata.labels },
    });
    expect(JSON.stringify(policy('nats').ingress)).toContain('runner-job');
  });

  test("a runner's NATS permissions are those of the manual", () => {
    const permissionsIn = (path) => /permissions: \{[^}]*\}/.exec(read(path))[0].split(/\s+/);
    expect(permissionsIn('deploy/helm/synod/files/nats.conf')).toEqual(
      permissionsIn('docs/runners/runners.md'),
    );
  });

  test.each([
    [{ gateway: { replica: 3 } }, "'replica' not allowed"],
    [{ runner: { transport: 'grpc' } }, '/runner/transport'],
    [{ gateway: { replicas: 11 } }, 'gateway.replicas must be from 1 to gateway.autoscaling.maxReplicas'],
    [{ runner: { sandbox: { mode: 'strict' } } }, 'needs runner.sandbox.userNamespaces or'],
    [{ runner: { sandbox: { userNamespaces: true } } }, 'needs runner.sandbox.mode'],
    [{ runner: { jobs: { enabled: true } } }, 'needs runner.jobs.prometheusUrl'],
    [{ ingress: { enabled: true } }, 'needs ingress.host'],
    [{ oidc: { issuer: 'https://id.example.com' } }, 'needs publicUrl'],
    [{ monitoring: { alerts: 'alerts.yaml' } }, '--set-file'],
  ])('it refuses %j', async (values, message) => {
    await expect(render(values)).rejects.toThrow(message);
  });
});

describe.skipIf(!programs)('docker-compose.yml', () => {
  const secrets = ['SYNOD_ADMIN_TOKEN', 'MONGODB_PASSWORD', 'NATS_PASSWORD', 'NATS_RUNNER_PASSWORD'];
  async function configWith(names) {
    const env = Object.fromEntries(names.map((name) => [name, `secret-${name}`]));
    const command = [programs['docker-compose'], '--env-file=/dev/null', 'config', '--format=json'];
    const { stdout, stderr } = await execute(command, { env: { ...env, DOCKER_HOST: 'unix:///dev/null' } });
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  }

  test('it runs every service, with settings and files that exist', async () => {
    const { services } = await configWith(secrets);
    for (const name of serviceNames) expect(services[name].command).toEqual(['serve', name]);
    for (const { environment = {}, volumes = [] } of Object.values(services)) {
      expectOnlyDeclaredSettings(environment);
      expect(volumes.filter(({ type, source }) => type === 'bind' && !existsSync(source))).toEqual([]);
    }
    expect(JSON.stringify(services.runner).match(/secret-\w+/g)).toEqual(['secret-NATS_RUNNER_PASSWORD']);
  });

  test.each(secrets)('it has no default for %s', async (name) => {
    await expect(configWith(secrets.filter((other) => other !== name))).rejects.toThrow(name);
  });
});
