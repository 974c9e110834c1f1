import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { connect, type LookupFunction, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import {
  matchesDomainPatternWithPort,
  splitDomainPatternPort,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import {
  createMitmCA,
  disposeMitmCA,
  generateCa,
  type MitmCA,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { secureContextFor } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import {
  canonicalizeHost,
  connectViaParentProxy,
  dialDirect,
  formatAuthority,
  type ResolvedParentProxy,
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
  stripBrackets,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import {
  createResolvedAddressGuard,
  isResolvedAddressDenied,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import type { Variables } from '../process/index.ts';
import { DOORMAN_PORT, Doorman } from './doorman.ts';
import { ModelRelay, portOf } from './model-relay.ts';
import type { Endpoint } from './vendors.ts';

/** In the sandbox's own network, and above the ports that the kernel hands out. */
const PROXY_PORT = 61_080;
const LOOPBACK_NAMES = ['localhost', '127.0.0.1'];
const SYSTEM_AUTHORITIES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

interface ProxyPlan {
  allowedHosts: readonly string[];
  endpoints: Endpoint[];
  /** What the program would have had. A proxy that it names is used in turn. */
  environment: Variables;
  onDenied(hostAndPort: string): void;
}

let authority: { ca: MitmCA; bundle: string } | undefined;

/** Signs for the models' endpoints. Only sandboxes trust it, and its key never leaves the runner's memory. */
function ownAuthority({ SSL_CERT_FILE }: Variables): NonNullable<typeof authority> {
  if (authority) return authority;
  const { certPem: caCertPem, keyPem: caKeyPem } = generateCa({ cn: 'Synod sandbox' });
  const extraCaCertPaths = SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_AUTHORITIES;
  const ca = createMitmCA({ caCertPem, caKeyPem, extraCaCertPaths });
  authority = { ca, bundle: readFileSync(ca.trustBundlePath, 'utf8') };
  disposeMitmCA(ca).catch(() => {});
  return authority;
}

/**
 * The only way out of one strict sandbox. The sandbox library's proxy serves the allowed hosts. Calls to a model
 * go through the relay instead, as the library swaps no key in a plain tunnel or behind another proxy.
 */
export class SandboxProxy {
  private readonly hosts: string[];
  private readonly parent: ResolvedParentProxy | undefined;
  private readonly relay: ModelRelay;
  private readonly server: Server;
  private readonly doorman = new Doorman();
  private readonly sockets = new Set<Duplex>();
  /** The connections that lead to one endpoint alone. */
  private readonly tunnels = new WeakMap<Duplex, URL>();

  constructor(private readonly plan: ProxyPlan) {
    const { allowedHosts, endpoints, environment } = plan;
    const setting = (name: string): string | undefined =>
      environment[name.toLowerCase()] || environment[name] || undefined;
    const http = setting('HTTP_PROXY') ?? '';
    this.parent = resolveParentProxy({
      http,
      https: setting('HTTPS_PROXY') ?? http,
      noProxy: setting('NO_PROXY') ?? '',
    });
    this.hosts = [...allowedHosts, ...endpoints.map(({ url }) => `${url.hostname}:${portOf(url)}`)];
    this.relay = new ModelRelay(endpoints, (url) => this.dial(url));
    this.server = this.serve();
  }

  /** The ports to listen on in the sandbox. Many programs never use a proxy for loopback, so those come too. */
  get ports(): number[] {
    return [...new Set([PROXY_PORT, DOORMAN_PORT, ...this.onLoopback.flatMap(({ port }) => port ?? [])])];
  }

  /** The certificates that the sandbox must trust, if the relay has to read TLS. */
  get authorities(): string | undefined {
    const { endpoints, environment } = this.plan;
    const readsTls = endpoints.some(({ url, keys }) => url.protocol === 'https:' && keys.length > 0);
    return readsTls ? ownAuthority(environment).bundle : undefined;
  }

  /** With placeholders for the keys, and this proxy in place of any other. */
  get environment(): Variables {
    const url = `http://127.0.0.1:${PROXY_PORT}`;
    const settings = Object.entries({ HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: '' });
    return {
      ...this.relay.mask(this.plan.environment),
      ...Object.fromEntries(
        settings.flatMap(([name, value]) => [name, name.toLowerCase()].map((one) => [one, value])),
      ),
      NODE_USE_ENV_PROXY: '1',
    };
  }

  /** Takes a connection that was made to one of `ports`. */
  accept(socket: Socket, port: number): void {
    this.sockets.add(socket.on('error', () => {}).once('close', () => this.sockets.delete(socket)));
    if (port === PROXY_PORT) return void this.server.emit('connection', socket);
    if (port === DOORMAN_PORT) return void this.doorman.accept(socket);
    const hosts = this.onLoopback.filter((one) => one.port === port).map(({ hostPattern }) => hostPattern);
    const endpoint = hosts.map((host) => this.relay.find(host, port)).find(Boolean);
    if (endpoint) this.enterTunnel(socket, endpoint);
    else pipeline(socket, connect({ host: hosts[0], port }), socket).catch(() => {});
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private get onLoopback(): ReturnType<typeof splitDomainPatternPort>[] {
    return this.hosts
      .map(splitDomainPatternPort)
      .filter(({ hostPattern }) => LOOPBACK_NAMES.includes(hostPattern));
  }

  private serve(): Server {
    const library = createHttpProxyServer({
      filter: (port, host) => this.allows(host, port),
      lookupFor: (port) => this.guardedLookup(port),
      parentProxy: this.parent,
    });
    const server = createServer(async (request, response) => {
      const asked = URL.parse(request.url ?? '');
      const endpoint =
        this.tunnels.get(request.socket) ?? (asked && this.relay.find(asked.hostname, portOf(asked)));
      if (endpoint) return this.relay.forward(endpoint, request, response);
      const own = asked && (await this.ownServer(asked));
      if (own) return this.relay.forward(asked, request, response, own);
      library.emit('request', request, response);
    });
    return server.on('connect', async (request, socket: Socket, head) => {
      const asked = URL.parse(`http://${request.url}`);
      const endpoint = asked && this.relay.find(asked.hostname, portOf(asked));
      const own = asked && (await this.ownServer(asked));
      if (!endpoint && !own) return void library.emit('connect', request, socket, head);
      socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      socket.unshift(head);
      if (endpoint) this.enterTunnel(socket, endpoint);
      else if (own) pipeline(socket, own, socket).catch(() => {});
    });
  }

  /** A connection to a server that the program has started itself, such as one for its tests. */
  private async ownServer(url: URL): Promise<Socket | undefined> {
    const [host, port] = [stripBrackets(url.hostname), portOf(url)];
    const mayBeOwn = [...LOOPBACK_NAMES, '::1', '0.0.0.0'].includes(host) && !this.ports.includes(port);
    return mayBeOwn ? this.doorman.reach(host, port) : undefined;
  }

  private enterTunnel(socket: Socket, endpoint: URL): void {
    const secure = (): TLSSocket => {
      const secureContext = secureContextFor(
        ownAuthority(this.plan.environment).ca,
        stripBrackets(endpoint.hostname),
      );
      return new TLSSocket(socket, { isServer: true, secureContext }).on('error', () => socket.destroy());
    };
    const inner = endpoint.protocol === 'https:' ? secure() : socket;
    this.tunnels.set(inner, endpoint);
    this.server.emit('connection', inner);
  }

  private allows(asked: string, port: number): boolean {
    const host = canonicalizeHost(asked);
    if (host && this.hosts.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
    this.plan.onDenied(formatAuthority(host ?? asked, port, 0));
    return false;
  }

  /** An allowed name must not lead to this machine or to a cloud's metadata, unless that address is allowed too. */
  private guardedLookup(port: number): LookupFunction {
    const lookup = createResolvedAddressGuard({ allowedDomains: this.hosts }).lookupFor(port);
    return (host, options, done) =>
      lookup(host, options, (error, ...found) => {
        if (isResolvedAddressDenied(error)) this.plan.onDenied(`${host}:${port}`);
        done(error, ...found);
      });
  }

  private dial(url: URL): Promise<Socket> {
    const [{ parent }, host, port] = [this, stripBrackets(url.hostname), portOf(url)];
    const isDirect = !parent || shouldBypassParentProxy(parent, host);
    const proxy = isDirect ? undefined : selectParentProxyUrl(parent, { isHttps: url.protocol === 'https:' });
    return proxy ? connectViaParentProxy(proxy, host, port) : dialDirect(host, port, undefined);
  }
}
