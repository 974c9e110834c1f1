import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../servers/index.ts';
import type { Variables } from '../../support/cli.ts';
import type { ApiServer } from './api-server.ts';
import type { Image } from './images.ts';
import type { Container, Data, PodSpec, Projection, Service, Volume, Workload } from './objects.ts';
import { Pod } from './pod.ts';

type Files = Record<string, string>;

/**
 * Runs a namespace's workloads from what the API server holds, one process for each. It changes only what
 * processes on one machine cannot share: mount paths, ports, the address to listen on, and Services' names.
 */
export class Kubelet {
  private objects: (Workload | Service | Data)[] = [];
  private readonly ports = new Map<string, Map<number, number>>();
  private readonly pods = new Map<string, Pod>();

  constructor(
    private readonly api: ApiServer,
    private readonly namespace: string,
    private readonly images: Record<string, Image>,
    private readonly dir: string,
  ) {}

  pod(name: string): Pod {
    const pod = this.pods.get(name);
    if (!pod) throw new Error(`${name} has not been started.`);
    return pod;
  }

  async start(...names: string[]): Promise<void> {
    await this.refresh();
    for (const name of names) this.pods.set(name, await this.prepare(name));
    await Promise.all(names.map((name) => this.pod(name).start()));
  }

  /** SIGKILL would end an init process and leave its child. MongoDB is slow to take SIGTERM. */
  async stop(): Promise<void> {
    const isBehindInit = (pod: Pod): boolean => !pod.plan.container.command;
    const pods = [...this.pods.values()];
    await Promise.all(pods.filter(isBehindInit).map((pod) => pod.stop()));
    await Promise.all(pods.map((pod) => pod.stop('SIGKILL')));
  }

  private async refresh(): Promise<void> {
    const kinds = 'deployments,statefulsets,services,secrets,configmaps';
    this.objects = JSON.parse(await this.kubectl('get', kinds, '--output=json')).items;
    for (const { metadata, spec } of this.workloads().filter((one) => !this.ports.has(one.metadata.name))) {
      const ports = new Map<number, number>();
      for (const { containerPort } of spec.template.spec.containers[0].ports ?? []) {
        ports.set(containerPort, await freePort());
      }
      this.ports.set(metadata.name, ports);
    }
  }

  private async prepare(name: string): Promise<Pod> {
    const spec = this.workloads().find(({ metadata }) => metadata.name === name)?.spec.template.spec;
    const image = this.images[spec?.containers[0].image.split(':')[0] ?? ''];
    if (!spec || !image) throw new Error(`There is no workload ${name} with a known image.`);
    const [container] = spec.containers;
    const dir = join(this.dir, this.namespace, name);
    const ports = this.ports.get(name) ?? new Map();
    const localise = replacing([
      ...this.serviceAddresses(),
      ...(container.volumeMounts ?? []).map(({ mountPath }) => [mountPath, join(dir, mountPath)]),
      ...[...ports].map((pair) => pair.map(String)),
      ['0.0.0.0', '127.0.0.1'],
    ]);

    write(dir, {});
    for (const mount of container.volumeMounts ?? []) {
      const volume = spec.volumes?.find((one) => one.name === mount.name);
      if (volume?.emptyDir) rmSync(join(dir, mount.mountPath), { recursive: true, force: true });
      write(join(dir, mount.mountPath), volume ? await this.filesOf(volume, spec, localise) : {});
    }
    const variables = Object.entries({ ...image.env, ...this.variablesOf(container, name) });
    const env = {
      ...Object.fromEntries(variables.map(([key, value]) => [key, key === 'PATH' ? value : localise(value)])),
      ...(await this.mountCredentials(spec, join(dir, 'serviceaccount'))),
    };
    const command = [...(container.command ?? image.entrypoint), ...(container.args ?? [])].map(localise);
    return new Pod({ container, dir, ports, command, env, localise });
  }

  /** The two settings stand for the API server's name and the folder that every pod has in a cluster. */
  private async mountCredentials(spec: PodSpec, dir: string): Promise<Variables> {
    if (spec.automountServiceAccountToken) {
      write(dir, {
        token: await this.tokenOf(spec),
        'ca.crt': readFileSync(this.api.authority.caFile, 'utf8'),
      });
    }
    return { SYNOD_KUBERNETES_URL: this.api.url, SYNOD_KUBERNETES_CREDENTIALS: dir };
  }

  private variablesOf(container: Container, podName: string): Variables {
    const fields: Variables = { 'metadata.namespace': this.namespace, 'metadata.name': podName };
    const variables: Variables = {};
    for (const { name, value, valueFrom: { secretKeyRef, fieldRef } = {} } of container.env) {
      const found = secretKeyRef
        ? this.data('Secret', secretKeyRef.name)[secretKeyRef.key]
        : (value?.replace(/\$\((\w+)\)/g, (whole, other) => variables[other] ?? whole) ??
          fields[fieldRef?.fieldPath ?? '']);
      if (found === undefined) throw new Error(`${name} of ${podName} has no value.`);
      variables[name] = found;
    }
    return variables;
  }

  private async filesOf(volume: Volume, spec: PodSpec, localise: (text: string) => string): Promise<Files> {
    if (volume.secret) return this.data('Secret', volume.secret.secretName, volume.secret.optional);
    if (volume.configMap) {
      const files = Object.entries(this.data('ConfigMap', volume.configMap.name));
      return Object.fromEntries(files.map(([name, text]) => [name, localise(text)]));
    }
    const sources = (volume.projected?.sources ?? []).map((source) => this.project(source, spec));
    return Object.assign({}, ...(await Promise.all(sources)));
  }

  private async project({ secret, serviceAccountToken: token }: Projection, spec: PodSpec): Promise<Files> {
    if (token) return { [token.path]: await this.tokenOf(spec, `--audience=${token.audience}`) };
    const data = this.data('Secret', secret?.name ?? '');
    return Object.fromEntries(secret?.items.map(({ key, path }) => [path, data[key] ?? '']) ?? []);
  }

  private serviceAddresses(): string[][] {
    return this.objects.flatMap((service) => {
      const selector = service.kind === 'Service' ? service.spec.selector : undefined;
      if (service.kind !== 'Service' || !selector) return [];
      const [target, ...others] = this.workloads().filter(({ spec }) =>
        Object.entries(selector).every(([label, value]) => spec.template.metadata.labels[label] === value),
      );
      if (!target || others.length > 0) throw new Error(`${service.metadata.name} must select one workload.`);
      return service.spec.ports.map(({ port, targetPort }) => {
        const own = target.spec.template.spec.containers[0].ports?.find(({ name }) => name === targetPort);
        const local = this.ports.get(target.metadata.name)?.get(own?.containerPort ?? 0);
        return [`${service.metadata.name}:${port}`, `localhost:${local}`];
      });
    });
  }

  private workloads(): Workload[] {
    return this.objects.filter(
      (one) => one.kind === 'Deployment' || one.kind === 'StatefulSet',
    ) as Workload[];
  }

  private data(kind: Data['kind'], name: string, isOptional = false): Files {
    const found = this.objects.find((one): one is Data => one.kind === kind && one.metadata.name === name);
    if (!found && isOptional) return {};
    if (!found) throw new Error(`There is no ${kind} ${name}.`);
    if (kind === 'ConfigMap') return found.data;
    return Object.fromEntries(Object.entries(found.data).map(([key, value]) => [key, atob(value)]));
  }

  private tokenOf({ serviceAccountName = 'default' }: PodSpec, ...flags: string[]): Promise<string> {
    return this.kubectl('create', 'token', serviceAccountName, ...flags);
  }

  private async kubectl(...args: string[]): Promise<string> {
    return (await this.api.kubectl([...args, '--namespace', this.namespace])).stdout.toString();
  }
}

/** Replaces whole words in one pass, so that no replacement is replaced again. */
function replacing(pairs: string[][]): (text: string) => string {
  const replacements = new Map(pairs.map(([from = '', to = '']) => [from, to]));
  const words = [...replacements.keys()].map((word) => word.replaceAll('.', '\\.'));
  const pattern = new RegExp(`(?<![\\w.-])(${words.join('|')})(?![\\w-])`, 'g');
  return (text) => text.replace(pattern, (word) => replacements.get(word) ?? word);
}

function write(dir: string, files: Files): void {
  mkdirSync(dir, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
}
