import type { Meter } from '@opentelemetry/api';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';

/** Prometheus labels a target itself, and a series is to have the same labels here as over OTLP. */
const BARE = { withoutTargetInfo: true, withoutScopeInfo: true };

/**
 * What Prometheus scrapes. It has a provider of its own, because a provider keeps each of one reader's exports in
 * memory until every other reader has collected too, and nobody may ever scrape.
 */
export class PrometheusPage {
  readonly meter: Meter;
  private readonly exporter: PrometheusExporter;
  private readonly serializer = new PrometheusSerializer(
    '',
    false,
    undefined,
    BARE.withoutTargetInfo,
    BARE.withoutScopeInfo,
  );

  /** `address` is for `listen`. */
  constructor(address?: { host: string; port: number }) {
    this.exporter = new PrometheusExporter({ ...BARE, ...address, preventServerStart: true });
    this.meter = new MeterProvider({ readers: [this.exporter] }).getMeter('synod');
  }

  async render(): Promise<string> {
    return this.serializer.serialize((await this.exporter.collect()).resourceMetrics);
  }

  /** Serves the page on a port of its own, until the process ends. */
  listen(): Promise<void> {
    return this.exporter.startServer();
  }
}
