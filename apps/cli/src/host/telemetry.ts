import { createMetrics, type Logger, type Metrics, PrometheusPage, type Tracer } from '@synod/telemetry';
import type { Sdk } from '@synod/telemetry/sdk';
import type { Invocation } from '../invocation.ts';
import { readTelemetrySettings, type TelemetrySettings } from './telemetry-settings.ts';

export interface Telemetry {
  metrics: Metrics;
  tracer?: Tracer;
  stop(): Promise<void>;
}

/** For a process of services. */
export async function startTelemetry(
  invocation: Invocation,
  serviceName: string,
  log: Logger,
): Promise<Telemetry> {
  const settings = readTelemetrySettings(invocation.variables);
  const { meter, tracer, stop } = await startExports(settings, {
    serviceName,
    version: invocation.version,
    log,
  });
  const page = new PrometheusPage(settings.prometheus);
  if (settings.prometheus) {
    await page.listen().catch((error: unknown) => {
      log.warn(
        { reason: String(error) },
        "The Prometheus exporter cannot listen. The process's own port has /metrics too",
      );
    });
  }
  return { metrics: createMetrics(page, meter), tracer, stop };
}

/** For a runner, whose metrics are only on its own port. It must not take the Prometheus exporter's port from a service. */
export function startTracing(
  { variables, version }: Invocation,
  serviceName: string,
  log: Logger,
): Promise<Sdk> {
  return startExports(readTelemetrySettings(variables), { serviceName, version, log });
}

/** Loads OpenTelemetry's exporters only if something is to be pushed. */
async function startExports(
  { exports, spelled, warnings }: TelemetrySettings,
  identity: { serviceName: string; version: string; log: Logger },
): Promise<Sdk> {
  for (const warning of warnings) identity.log.warn(warning);
  if (!exports.traces && !exports.metrics) return { stop: async () => {} };
  const { startSdk } = await import('@synod/telemetry/sdk');
  return startSdk({ ...identity, exports, variables: spelled });
}
