import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { context, type Meter, metrics, type ProxyTracerProvider, trace } from '@opentelemetry/api';
import { core, NodeSDK, resources } from '@opentelemetry/sdk-node';
import type { Logger } from './logger.ts';
import { ChosenIds, type FlushableProvider, sdkTracer } from './sdk-tracer.ts';
import type { Tracer } from './tracer.ts';

/** A collector that is away must not hold up a stop. */
const LAST_EXPORT_MS = 2000;
const WARNING_GAP_MS = 60_000;

export interface SdkOptions {
  /** `OTEL_SERVICE_NAME` wins over it. */
  serviceName: string;
  version: string;
  exports: { traces: boolean; metrics: boolean };
  /** Set in the environment first, which is the only place where the SDK looks. */
  variables: Record<string, string>;
  log: Logger;
}

export interface Sdk {
  tracer?: Tracer;
  meter?: Meter;
  /** Exports what is left. It never rejects. */
  stop(): Promise<void>;
}

/** Starts OpenTelemetry's SDK, which reads the `OTEL_*` variables itself. This module is slow to load. */
export function startSdk({ serviceName, version, exports, variables, log }: SdkOptions): Sdk {
  Object.assign(process.env, variables);
  const warn = exportWarner(log);
  core.setGlobalErrorHandler(warn);
  const ids = new ChosenIds();
  const identity = { 'service.name': serviceName, 'service.version': version, 'host.name': hostname() };
  const sdk = new NodeSDK({
    resource: resources.defaultResource().merge(resources.resourceFromAttributes(identity)),
    // None that asks the network, or that would export the command line.
    resourceDetectors: [resources.serviceInstanceIdDetector, resources.envDetector],
    idGenerator: ids,
    textMapPropagator: null,
    logRecordProcessors: [],
    ...(!exports.traces && { spanProcessors: [] }),
    ...(!exports.metrics && { metricReaders: [] }),
  });
  sdk.start();

  const provider = (trace.getTracerProvider() as ProxyTracerProvider).getDelegate();
  const meter = exports.metrics ? metrics.getMeter('synod', version) : undefined;
  // Through the global providers, the MCP SDK would add a second span to some calls, heartbeats among them.
  trace.disable();
  metrics.disable();
  // Every span names its parent, so no promise has to carry a context.
  context.disable();
  return {
    tracer: 'forceFlush' in provider ? sdkTracer(provider as FlushableProvider, ids, version) : undefined,
    meter,
    stop: () => Promise.race([sdk.shutdown().catch(warn), sleep(LAST_EXPORT_MS, undefined, { ref: false })]),
  };
}

function exportWarner(log: Logger): (error: unknown) => void {
  let quietUntilMs = 0;
  return (error) => {
    if (performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + WARNING_GAP_MS;
    log.warn({ reason: String(error) }, 'Telemetry could not be exported');
  };
}
