import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { Refusal, refusalCodes, type ServiceName, unavailable } from '@synod/contracts';
import { type Backing, type Environment, pause, systemClock } from '@synod/eventing';
import { createMetrics, type Logger } from '@synod/telemetry';
import { CommandError } from '../command-error.ts';
import { type HttpPort, openPort, sendJson, sendMetrics } from './http-port.ts';
import { checkBacking } from './readiness.ts';
import { type HostedService, type ServiceOptions, startServices } from './services.ts';
import type { Telemetry } from './telemetry.ts';
import { keepHeapSmall, optimiseSoonerOnceBusy } from './v8.ts';

/** Less than the 30 seconds after which Kubernetes kills a pod. */
const DRAIN_LIMIT_MS = 25_000;

export function environmentOf(
  backing: Backing,
  log: Logger,
  { metrics, tracer }: Omit<Telemetry, 'stop'> = { metrics: createMetrics() },
): Environment {
  const { events, views, blobs, bus } = backing;
  return { events, views, blobs, bus, clock: systemClock, log, metrics, tracer };
}

export function refuse(response: ServerResponse, refusal: Refusal): void {
  sendJson(response, refusalCodes[refusal.code].status, { error: refusal });
}

/** One server process: a port that answers probes from the first moment, and the services behind it. */
export class Host {
  private port?: HttpPort;
  private running?: { backing: Backing; services: HostedService };
  private draining = false;

  /** The process's own routes, by path. Every other path is the gateway's. */
  readonly routes = new Map<string, RequestListener>([
    ['/healthz', (_, response) => sendJson(response, 200, { status: 'ok' })],
    ['/readyz', (_, response) => this.sendReadiness(response)],
    ['/metrics', (_, response) => sendMetrics(response, this.telemetry.metrics)],
  ]);

  constructor(
    private readonly log: Logger,
    private readonly telemetry: Telemetry,
  ) {}

  /** Resolves to the URL. */
  async listen(host: string, port: number): Promise<string> {
    this.port = await openPort(host, port, (request, response) => this.answer(request, response));
    return this.port.url;
  }

  async start(
    names: readonly ServiceName[],
    backing: Backing,
    options: ServiceOptions,
  ): Promise<Environment> {
    keepHeapSmall();
    const env = environmentOf(backing, this.log, this.telemetry);
    const gateway = { ...options.gateway, copyId: backing.copyId, messageClasses: this.port?.messageClasses };
    this.running = { backing, services: await startServices(names, env, { ...options, gateway }) };
    optimiseSoonerOnceBusy();
    return env;
  }

  /**
   * For `noticeMs` the process serves as before but is not ready, so that a load balancer can turn away
   * from it. The port closes after the services have stopped.
   */
  async drain(noticeMs = 0): Promise<void> {
    this.draining = true;
    if (this.running && noticeMs > 0) await pause(systemClock, noticeMs);
    const steps = async (): Promise<void> => {
      await this.running?.services.stop();
      await this.port?.close();
      await Promise.all([this.running?.backing.close(), this.telemetry.stop()]);
    };
    return new Promise((resolve, reject) => {
      const late = new CommandError(
        'Calls were still in hand at the limit. All that was acknowledged is stored.',
      );
      setTimeout(reject, DRAIN_LIMIT_MS, late).unref();
      steps().then(resolve, reject);
    });
  }

  private answer(request: IncomingMessage, response: ServerResponse): void {
    if (this.draining) response.setHeader('connection', 'close');
    const own = this.routes.get(request.url?.split('?', 1)[0] ?? '');
    if (own) own(request, response);
    else if (!this.running) refuse(response, unavailable('This process is starting.'));
    else if (this.running.services.listener) this.running.services.listener(request, response);
    else {
      const hint = 'Send MCP and REST calls to a gateway.';
      refuse(response, new Refusal('not_found', 'This process serves only health checks and metrics.', hint));
    }
  }

  private async sendReadiness(response: ServerResponse): Promise<void> {
    if (this.draining) return sendJson(response, 503, { status: 'draining' });
    if (!this.running) return sendJson(response, 503, { status: 'starting' });
    const checks = await checkBacking(this.running.backing);
    const ready = checks.store && checks.bus;
    sendJson(response, ready ? 200 : 503, { status: ready ? 'ready' : 'unavailable', checks });
  }
}
