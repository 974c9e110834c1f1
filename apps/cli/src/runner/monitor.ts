import { isRefusal, Refusal } from '@synod/contracts';
import type { Connection, RunnerService } from '@synod/runner';
import { createMetrics } from '@synod/telemetry';
import { refuse } from '../host/host.ts';
import { type HttpPort, openPort, sendJson, sendMetrics } from '../host/http-port.ts';

/** A runner's health checks and metrics. Its port answers nothing else, and needs no token. */
export class Monitor {
  status: 'starting' | 'ready' | 'draining' = 'starting';
  private readonly metrics = createMetrics();

  listen(host: string, port: number): Promise<HttpPort> {
    return openPort(host, port, ({ url = '' }, response) => {
      const { status } = this;
      const [path] = url.split('?', 1);
      if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
      if (path === '/readyz') return sendJson(response, status === 'ready' ? 200 : 503, { status });
      if (path === '/metrics') return sendMetrics(response, this.metrics);
      const hint = 'Send MCP and REST calls to a gateway.';
      refuse(response, new Refusal('not_found', 'A runner serves only health checks and metrics.', hint));
    });
  }

  /** The same connection, with its calls counted. One that the runner itself gave up is not. */
  counting(connection: Connection): Connection {
    const count = (operation: string, result: string): void =>
      this.metrics.runnerCalls.inc({ operation, result });
    return {
      ...connection,
      async call(op, args, options) {
        try {
          const answer = await connection.call(op, args, options);
          count(op.name, 'ok');
          return answer;
        } catch (error) {
          if (isRefusal(error)) count(op.name, error.code);
          throw error;
        }
      },
    };
  }

  follow({ profile, load }: RunnerService): void {
    const { services, runnerSlots, runnerSessions } = this.metrics;
    services.follow({ component: 'runner', version: profile.version }, () => 1);
    runnerSlots.follow({ state: 'busy' }, () => load().busySlots);
    runnerSlots.follow({ state: 'free' }, () => load().freeSlots);
    runnerSessions.follow({}, () => load().sessions);
    this.status = 'ready';
  }
}
